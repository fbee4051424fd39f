// Red has an owner. Passed work is tested in a clean room, and a failure there is put down to a card, or waited out.

import pLimit from "p-limit";
import type { Stack, Unowned } from "../landing/culprits.ts";
import { findOwner, onFullDisk, waveStack } from "../landing/culprits.ts";
import { withOutbox } from "../landing/verify-wave.ts";
import { awakeMs } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import type { Check } from "../rules/generated/formats.ts";
import { commandsOf, groupsBehind, projectsGroups } from "../rules/review/conditions.ts";
import type { Ground } from "../rules/review/environment.ts";
import type { Passed } from "../rules/state/facts.ts";
import { outlast } from "../session/outage.ts";
import type { Session } from "../session/session.ts";
import { Halted } from "../session/session.ts";
import { replayOnBase } from "../staging/replay.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import { failedOf } from "../worktrees/commands.ts";
import { sendBack } from "./send-back.ts";

export type Tested =
  /** `wasDown` says that they have passed only after an outage. */
  | { is: "green"; checks: Check[]; wasDown: boolean }
  | { is: "sent-back" }
  /** It fails without the suspects too. A `red` base was not expected to pass, and an environment that is `down` has stayed so. */
  | { is: "red" | "down"; checks: Check[]; unowned: Unowned };

export interface Inquiry {
  wave: number;
  stack: Stack;
  groups: string[][];
  fresh?: boolean;
  /** A command whose failure is nobody's fault, since it asks for what the whole wave achieves. */
  checkpoint?: string;
}

/** A failure that comes and goes more often than this is taken for an environment that cannot be relied on. */
const MOST_TRIES = 5;

function isExpected({ base }: Session, { mayBeRedBase, isOver }: Unowned): boolean {
  const isAboutBase = mayBeRedBase !== undefined || !isOver;
  return base === "red" ? isAboutBase : base === undefined && mayBeRedBase === true;
}

export async function testStack(
  session: Session,
  project: Project,
  { wave, stack, groups, fresh, checkpoint }: Inquiry,
): Promise<Tested> {
  const { runner, say } = session;
  let wasDown = false;
  for (let tries = 1; ; tries++) {
    const checks = await checkInCleanRoom(runner, stack.tip, groups, { fresh: fresh && tries === 1 });
    const failed = failedOf(checks).filter(({ command }) => command !== checkpoint);
    if (failed.length === 0) return { is: "green", checks, wasDown };

    const owner = await findOwner(runner, project, stack, failed, say);
    if (owner.is === "cards") {
      await sendBack(session, wave, stack, owner);
      return { is: "sent-back" };
    }
    if (owner.is === "unowned" && isExpected(session, owner)) return { is: "red", checks, unowned: owner };
    const what = failed[0]?.command;
    if (tries >= MOST_TRIES) {
      const unowned: Unowned = { is: "unowned", failed, why: `${what} passes and fails by turns, on the same code.` };
      await outlast(session, unowned.why);
      return { is: "down", checks, unowned };
    }
    if (owner.is === "gone")
      session.journal.add({ type: "warning", text: `${what} is flaky: it failed, and then passed.` });
    else if (!(await outlast(session, owner.why, owner.isOver))) return { is: "down", checks, unowned: owner };
    wasDown = true;
  }
}

/** What a card has failed on top of. Of those cards, only the ones of `wave` can be blamed. */
export interface Under {
  wave: number;
  receipts: Passed[];
}

/** Cards that fail at the same time take turns, and each shares the last result if that was begun after it had asked. */
const oneAtATime = pLimit(1);
let latest: { key: string; begunMs: number; tested: Tested } | undefined;

async function testGround(session: Session, { wave, receipts }: Under, failed: Check, askedMs: number) {
  if (session.outage) throw new Halted(session.outage);
  const project = await session.read();
  const { config } = session.runner;
  const { tip } = await replayOnBase(project, receipts, { scratch: true });
  const stack = waveStack(project.state, receipts, wave, await withOutbox(project, tip));
  const all = [...projectsGroups(config), ...commandsOf({ config, receipts: stack.suspects })];
  // A card's own `verify` is meant to fail without it. Any other command is its own witness.
  const same = groupsBehind(config, projectsGroups(config), [failed.command]);
  const groups = same.length > 0 ? same : all;
  if (groups.length === 0) return undefined;

  const key = JSON.stringify([project.base, receipts.map(({ id }) => id), groups]);
  if (latest?.key === key && latest.begunMs >= askedMs) return latest.tested;
  const begunMs = awakeMs();
  latest = { key, begunMs, tested: await testStack(session, project, { wave, stack, groups, fresh: true }) };
  return latest.tested;
}

/** Finds out whether a card's failure is there without the card too. Throws if the environment stays broken. */
export async function examineGround(session: Session, under: Under, failed: Check): Promise<Ground> {
  const askedMs = awakeMs();
  session.inquiries += 1;
  try {
    const full = onFullDisk(session.runner, [failed]);
    if (full && !(await outlast(session, full.why, full.isOver))) throw new Halted(full.why);
    if (full) return "restored";
    const tested = await oneAtATime(() => testGround(session, under, failed, askedMs));
    if (tested?.is === "down") throw new Halted(tested.unowned.why);
    if (tested?.is === "green") return tested.wasDown ? "restored" : "sound";
    return tested?.is ?? "unknown";
  } finally {
    session.inquiries -= 1;
  }
}
