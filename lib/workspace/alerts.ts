// What a person should know about this checkout, though it is neither a parked card nor a wait.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { alertsOf } from "../rules/hints.ts";
import { receiptPath } from "../store/layout.ts";
import { namesIn } from "../system/files.ts";
import { localPath } from "../system/repo.ts";
import { staleLock } from "./lock.ts";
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

export function readAlerts(world: World): string[] {
  const stale = staleLock(world.repo);
  return [
    ...alertsOf(world.state),
    ...(stale ? [`${stale} Run forge unlock, and start the run again: it goes on where it was.`] : []),
    ...gatedCards(world).map(gatedText),
  ];
}
