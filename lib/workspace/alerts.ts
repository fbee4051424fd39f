// What a person should know about this checkout, though it is neither a parked card nor a wait.
import { alertsOf } from "../rules/hints.ts";
import { gatedCards, gatedText } from "./gated.ts";
import { staleLock } from "./lock.ts";
import type { World } from "./world.ts";

export function readAlerts(world: World): string[] {
  const stale = staleLock(world.repo);
  return [
    ...alertsOf(world.state),
    ...(stale ? [`${stale} Run forge unlock, and start the run again: it goes on where it was.`] : []),
    ...gatedCards(world).map(gatedText),
  ];
}
