// What a card needs before it can run.
import type { Card } from "../state/facts.ts";

const DOCUMENTATION =
  /\.(md|mdx|rst|adoc)$|(^|\/)docs?(\/\*\*(\/\*)?|\/[^.]*|\/.*\.(txt|png|svg))?$|^(README|CHANGELOG|LICENSE|NOTICE)[^/]*$/i;

/** A card that may change only documentation has nothing to run. */
export function lacksOf(card: Pick<Card, "acceptance" | "allow" | "verify">) {
  const isDocsOnly = card.allow.length > 0 && card.allow.every((glob) => DOCUMENTATION.test(glob));
  return (["acceptance", "allow", "verify"] as const).filter(
    (field) => card[field].length === 0 && !(field === "verify" && isDocsOnly),
  );
}
