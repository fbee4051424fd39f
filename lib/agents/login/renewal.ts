// Having the person's own program renew their login. A refresh token can be used once, so only one renewal runs at a
// time, and none is ever killed: the provider may have spent the old token before the program has saved the new one.

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { startChild } from "../../os/child.ts";
import { isClaimed, tryClaim } from "../../os/claim.ts";
import { awakeMs, pause } from "../../os/clock.ts";
import { forgeHome } from "../../project/forge-home.ts";
import { digest } from "../../rules/plan/fingerprint.ts";
import type { Access, Subscription } from "./login.ts";

/** Claude Code exits when its input ends, even in mid-renewal. By this time it has given up on the token server twice. */
const INPUT_OPEN_SECONDS = 75;
/** A renewal that takes longer is left to go on by itself. */
const LONGEST_WAIT_MS = 90_000;
/** Claude Code saves the login first, and gives up its own lock a moment later. */
const SETTLING_MS = 200;

/**
 * The program and the `sleep` that holds its input open each have a session of their own, and the claim is in the
 * program's name. So the renewal goes on, alone, if this process is killed. Returns the function that ends its input.
 */
function startRenewal(program: string, { renewal }: Subscription, claim: string): () => void {
  const input = spawn("/bin/sleep", [String(INPUT_OPEN_SECONDS)], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  // With that variable, Claude Code takes itself for the child of another.
  const { CLAUDECODE: _, ...env } = { ...process.env, ...renewal.env };
  startChild([program, ...renewal.args], {
    cwd: homedir(),
    env,
    stdio: [input.stdout, "ignore", "ignore"],
    mayStart: (started) => tryClaim(claim, started),
  });
  return () => input.kill();
}

/** Returns once the login is no longer `due`, or the renewal has ended without a new one. It joins one that is under way. */
export async function renew(program: string, subscription: Subscription, due: Access): Promise<void> {
  const claim = join(forgeHome(), "renewals", digest(subscription.place));
  const endInput = isClaimed(claim) ? undefined : startRenewal(program, subscription, claim);
  const giveUpMs = awakeMs() + LONGEST_WAIT_MS;
  const isRenewed = () => subscription.read()?.token !== due.token;
  const isUnderWay = () => isClaimed(claim) && !isRenewed() && awakeMs() < giveUpMs;
  // One failed read, as from a busy Keychain, looks like a change too, so it is read again before the input ends.
  do {
    while (isUnderWay()) await pause(100);
    await pause(SETTLING_MS);
  } while (isUnderWay());
  endInput?.();
}
