// Telling a failure of the environment from one of the code. Words in an output never decide that without a measurement.

/** What the code under a card was found to be, just now. */
export type Ground =
  | "sound"
  /** The environment had broken, and works again. */
  | "restored"
  /** Another card had turned it red, and has gone back to its engineer. */
  | "sent-back"
  /** It is a base that was not expected to pass. */
  | "red"
  /** The project has no command that could tell. */
  | "unknown";

const MIB = 1024 * 1024;

export interface DiskSpace {
  folder: string;
  bytes: number;
  freeBytes: number;
  hasFreeInodes: boolean;
}

const SAYS_DISK_FULL = /ENOSPC|EDQUOT|No space left on device|quota exceeded|disk (is )?full/i;

/** A command that has run out of space may have removed its files since, so then it takes much more to count as room. */
export function lacksRoom({ bytes, freeBytes, hasFreeInodes }: DiskSpace, output: string): boolean {
  const needed = SAYS_DISK_FULL.test(output) ? Math.min(1024 * MIB, bytes / 2) : Math.min(16 * MIB, bytes / 100);
  return freeBytes < needed || !hasFreeInodes;
}

const SAYS_UNREACHABLE =
  /ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|connection.*(refused|reset|closed|lost)|(not|n't|failed to|unable to) (connect|reach|resolve)|unreachable|unavailable|is down|timeouts\.command\]/i;

export const soundsLikeEnvironment = (output: string): boolean =>
  SAYS_UNREACHABLE.test(output) || SAYS_DISK_FULL.test(output);

const SHORTEST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 30 * 60_000;
const LONGEST_PAUSE_MS = 5 * 60_000;

/**
 * The pauses between the tries during an outage. A run waits for about as long as it has been going, because whoever has
 * just started one is still near, and is better told at once.
 */
export function pausesInOutage(runMs: number): number[] {
  const pauses: number[] = [];
  let leftMs = Math.min(Math.max(runMs, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
  for (let ms = 1000; leftMs > 0; ms = Math.min(2 * ms, LONGEST_PAUSE_MS)) {
    pauses.push(Math.min(ms, leftMs));
    leftMs -= ms;
  }
  return pauses;
}
