import { lines } from "../messages/layout.ts";
import { unique } from "../rules/lists.ts";
import type { Scope } from "../rules/plan/scope.ts";
import { scopeViolations } from "../rules/plan/scope.ts";
import { allowSecretsLine } from "../rules/review/failure.ts";
import type { Leak } from "../secrets/in-changes.ts";
import type { Find } from "../secrets/in-file.ts";
import { lineAt } from "../store/yaml-document.ts";

// What a round finds when its change holds secrets. It never repeats them.

export interface LeakFinding {
  detail: string;
  /** The files to list under `allow_secrets`, if that alone would let the change through. */
  paths?: string[];
  /** No placeholder can do for it, so another round is of no use. */
  needsPerson: boolean;
}

function placeText({ change, bytes, inName }: Leak, { kind, name, start, isPacked }: Find): string {
  if (kind === "sealed") return `${change.path} is ${name}`;
  const what = kind === "shape" ? `a ${name.replace("privatekey secret", "private key")}` : `the value of ${name}`;
  if (isPacked) return `${change.path} holds ${what}, packed in an archive`;
  return `${change.path}:${inName ? 1 : lineAt(bytes.toString("latin1", 0, start), start)} holds ${what}`;
}

const hasNoPlaceholder = ({ kind, name }: Find) => kind === "sealed" || name.startsWith("privatekey");

export function leakFinding(leaks: readonly Leak[], scope: Scope): LeakFinding {
  const places = unique(leaks.flatMap((leak) => leak.finds.slice(0, 10).map((find) => placeText(leak, find)))).slice(
    0,
    30,
  );
  const finds = leaks.flatMap((leak) => leak.finds);
  const paths = unique(leaks.map(({ change }) => change.path));
  const canBeAllowed = finds.every(({ kind }) => kind !== "value") && scopeViolations(paths, scope).length === 0;
  const takeItOut =
    "The change holds a secret. Take it out, and use an obvious placeholder or read it from the environment:";
  if (!canBeAllowed) return { detail: lines(takeItOut, places), needsPerson: false };

  const needsPerson = finds.some(hasNoPlaceholder);
  const allowing = `If it is made up and has to stay, a person can allow it: ${allowSecretsLine(paths)}`;
  const afterwards =
    "A parked card's saved work has only the secret's name in its place, so once it is allowed, write it again.";
  const opening = needsPerson ? "The change holds what may be a secret:" : takeItOut;
  return { detail: lines(opening, places, allowing, afterwards), paths, needsPerson };
}
