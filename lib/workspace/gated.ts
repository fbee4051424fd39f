import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { receiptPath } from "../store/layout.ts";
import { namesIn } from "../system/files.ts";
import { localPath } from "../system/repo.ts";
import type { World } from "./world.ts";

/** The cards that have passed the gate, and whose receipt lies uncommitted in the checkout. */
export function gatedCards({ repo, state }: World): string[] {
  const cards = namesIn(localPath(repo, "gate")).map((name) => basename(name, ".json"));
  return cards.filter(
    (card) => !state.facts.records.landed.has(card) && existsSync(join(repo.root, receiptPath(card))),
  );
}

export const gatedText = (card: string): string =>
  `${card} has passed the gate, and waits for your commit. Runs leave it alone while ${receiptPath(card)} is there.`;
