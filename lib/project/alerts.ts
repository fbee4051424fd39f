// What a person should know about this checkout, though it is neither a parked card nor a wait.
import { alertsOf } from "../rules/plan/hints.ts";
import { gatedCards, gatedText } from "./gated.ts";
import { staleLock } from "./lock.ts";
import type { Project } from "./project.ts";

export function readAlerts(project: Project): string[] {
  const stale = staleLock(project.repo);
  return [
    ...alertsOf(project.state),
    ...(stale ? [`${stale} Run forge unlock, and start the run again: it goes on where it was.`] : []),
    ...gatedCards(project).map(gatedText),
  ];
}
