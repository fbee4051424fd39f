import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { localPath } from "../git/repo.ts";
import { namesIn } from "../os/files.ts";
import { receiptPath } from "../store/layout.ts";
import type { Project } from "./project.ts";

/** The cards that have passed the gate, and whose receipt lies uncommitted in the checkout. */
export function gatedCards({ repo, state }: Project): string[] {
  const cards = namesIn(localPath(repo, "gate")).map((name) => basename(name, ".json"));
  return cards.filter(
    (card) => !state.facts.records.landed.has(card) && existsSync(join(repo.root, receiptPath(card))),
  );
}

export const gatedText = (card: string): string =>
  `${card} has passed the gate, and waits for your commit. Runs leave it alone while ${receiptPath(card)} is there.`;
