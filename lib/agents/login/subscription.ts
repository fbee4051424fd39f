// Keeping an agent supplied with a subscription's access token for as long as its call lasts.

import { pause } from "../../os/clock.ts";
import type { Access, Subscription } from "./login.ts";
import { renew } from "./renewal.ts";

/** Both programs renew in a token's last five minutes. In the first of those, a session that the person has open goes first. */
const DUE_MS = 4 * 60_000;
/** The longest wait between two tries at renewing. */
const RETRY_MS = 60_000;
const SHORTEST_RETRY_MS = 1000;
/** How long a failed call waits for a renewal that the person's own session may have under way. */
const GRACE_MS = 15_000;

const msLeft = ({ endsAtMs }: Access) => endsAtMs - Date.now();
const isDue = (access: Access | undefined): access is Access => access !== undefined && msLeft(access) < DUE_MS;

export interface Supply {
  /** Call it when the agent has ended. Returns whether the login is now another than the one that the agent began with. */
  end(hasFailed: boolean): Promise<boolean>;
}

/** Hands in a token that is not due, if one can be had, and from then on each new one, whoever has renewed it. */
export async function supply(
  program: string,
  subscription: Subscription,
  handIn: (access: Access) => void,
): Promise<Supply> {
  let handed: Access | undefined;
  let nextTryMs = 0;

  async function keepCurrent(): Promise<void> {
    let access = subscription.read();
    if (isDue(access) && Date.now() >= nextTryMs) {
      await renew(program, subscription, access);
      access = subscription.read();
      const halfLifeMs = access && msLeft(access) > 0 ? msLeft(access) / 2 : RETRY_MS;
      nextTryMs = Date.now() + Math.max(Math.min(halfLifeMs, RETRY_MS), SHORTEST_RETRY_MS);
    }
    if (!access || access.token === handed?.token) return;
    handed = access;
    handIn(access);
  }

  await keepCurrent();
  const first = handed?.token;
  let turn: Promise<void> | undefined;
  const timer = setInterval(() => {
    turn ??= keepCurrent().finally(() => {
      turn = undefined;
    });
  }, subscription.pollMs);

  return {
    async end(hasFailed) {
      clearInterval(timer);
      await turn;
      const giveUpMs = Date.now() + (hasFailed ? GRACE_MS : 0);
      const isUnchanged = () => subscription.read()?.token === first;
      while (isDue(handed) && isUnchanged() && Date.now() < giveUpMs) await pause(subscription.pollMs);
      return subscription.read() !== undefined && !isUnchanged();
    },
  };
}
