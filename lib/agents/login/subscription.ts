// Keeping an agent supplied with a subscription's access token for as long as its call lasts.

import { pause } from "../../os/clock.ts";
import type { Access, Subscription } from "./login.ts";
import { renew } from "./renewal.ts";

/** Both programs renew in a token's last five minutes. In the first of those, a session that the person has open goes first. */
const DUE_MS = 4 * 60_000;
/** The wait between two tries at renewing is half of the time that is left, within these bounds. */
const RETRY_MS = { least: 3000, most: 60_000 };
/** How long a call that has no good token waits for one before it starts all the same, and fails. */
const START_WAIT_MS = 45_000;
/** How long a failed call waits for a renewal that the person's own session may have under way. */
const END_WAIT_MS = 15_000;

const msLeft = ({ endsAtMs }: Access) => endsAtMs - Date.now();
const isDue = (access: Access | undefined): access is Access => access !== undefined && msLeft(access) < DUE_MS;
const hasEnded = (access: Access | undefined) => access !== undefined && msLeft(access) <= 0;

/**
 * What has become of a login during a call. With `renewed` it is another than the one that the agent began with. With
 * `stalled` it is due and the provider has neither renewed nor refused it.
 */
export type LoginState = "renewed" | "stalled" | "same";

/**
 * Hands in a token that is not due, if one can be had, and from then on each new one, whoever has renewed it.
 * Call the result when the agent has ended.
 */
export async function supply(
  program: string,
  subscription: Subscription,
  handIn: (access: Access) => void,
): Promise<(hasFailed: boolean) => Promise<LoginState>> {
  const { read, pollMs, dropsRefusedLogin } = subscription;
  let handed: Access | undefined;
  let nextTryMs = 0;

  async function keepCurrent(): Promise<void> {
    let access = read();
    if (isDue(access) && Date.now() >= nextTryMs) {
      await renew(program, subscription, access);
      access = read();
      nextTryMs = Date.now() + Math.max(Math.min(access ? msLeft(access) / 2 : 0, RETRY_MS.most), RETRY_MS.least);
    }
    if (!access || access.token === handed?.token) return;
    handIn(access);
    handed = access;
  }

  async function keepCurrentWhile(isWanting: () => boolean, giveUpMs: number): Promise<void> {
    while (isWanting() && Date.now() < giveUpMs) {
      await pause(pollMs);
      await keepCurrent();
    }
  }

  const startByMs = Date.now() + START_WAIT_MS;
  await keepCurrent();
  await keepCurrentWhile(() => hasEnded(read()), startByMs);
  const first = handed?.token;
  const hasWaited = hasEnded(handed);

  let turn: Promise<void> | undefined;
  const timer = setInterval(() => {
    // A token that cannot be handed in now, as on a full disk, is tried again at the next look.
    turn ??= keepCurrent()
      .catch(() => {})
      .finally(() => {
        turn = undefined;
      });
  }, pollMs);

  return async (hasFailed) => {
    clearInterval(timer);
    await turn;
    if (hasFailed && !hasWaited)
      await keepCurrentWhile(() => handed?.token === first && isDue(read()), Date.now() + END_WAIT_MS);
    const now = read();
    if (now && now.token !== first) return "renewed";
    return dropsRefusedLogin && isDue(now) ? "stalled" : "same";
  };
}
