// Red has an owner. Passed work is tested in a clean room, and a failure there is put down to a card, or waited out.

import pLimit from "p-limit";
import type { Stack } from "../landing/culprits.ts";
import { findOwner, waveStack } from "../landing/culprits.ts";
import type { Unowned } from "../landing/unowned.ts";
import { onFullDisk, outOfReach, quoted } from "../landing/unowned.ts";
import { withOutbox } from "../landing/verify-wave.ts";
import { awakeMs } from "../os/clock.ts";
import { liveCards } from "../preflight/preflight.ts";
import { commitHookProblems } from "../preflight/repository.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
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
import { isCommitHook } from "../worktrees/commit-hooks.ts";
import { sendBack } from "./send-back.ts";

export type Tested =
  /** `wasDown` says that they have passed only after an outage. */
  | { is: "green"; checks: Check[]; wasDown: boolean }
  | { is: "sent-back" }
  /** It fails without the suspects too. A `red` base was not expected to pass, and an environment that is `down` has stayed so. */
  | { is: "red" | "down"; checks: Check[]; unowned: Unowned };

export interface Inquiry {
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
  { stack, groups, fresh, checkpoint }: Inquiry,
): Promise<Tested> {
  const { runner, say } = session;
  let wasDown = false;
  for (let tries = 1; ; tries++) {
    const checks = await checkInCleanRoom(runner, stack.tip, groups, { fresh: fresh && tries === 1 });
    const failed = failedOf(checks).filter(({ command }) => command !== checkpoint);
    if (failed.length === 0) return { is: "green", checks, wasDown };

    const owner = await findOwner(runner, project, stack, failed, say);
    if (owner.is === "cards") {
      await sendBack(session, stack, owner);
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
  /** The failing card's own unit, if it has passed before. */
  passed?: Passed[];
}

/** A run has said why as it stopped. */
const halted = ({ isRun }: Session, why: string) => new Halted(isRun ? "The environment has broken." : why);

export async function waitOrHalt(session: Session, { why, isOver }: Unowned): Promise<void> {
  if (!(await outlast(session, why, isOver))) throw halted(session, why);
}

/** The commit hooks passed on base before the run, so they are their own witness. */
async function hookOnBase(session: Session, failed: Check): Promise<Unowned | undefined> {
  if (session.base !== "green" || !isCommitHook(failed)) return undefined;
  const project = await session.read();
  const isOver = async () =>
    (await commitHookProblems(session.runner, baseCommit(project), liveCards(project.state))).length === 0;
  if (await isOver()) return undefined;
  const why = `${failed.command} fails without any new work too, so the environment has broken. ${quoted(failed)}`;
  return { is: "unowned", failed: [failed], why, isOver };
}

/** Cards that fail at the same time take turns, and each shares the last result if that was begun after it had asked. */
const oneAtATime = pLimit(1);
let latest: { key: string; begunMs: number; tested: Tested } | undefined;

async function testGround(session: Session, { wave, receipts }: Under, failed: Check, askedMs: number) {
  if (session.outage) throw halted(session, session.outage);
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
  latest = { key, begunMs, tested: await testStack(session, project, { stack, groups, fresh: true }) };
  return latest.tested;
}

/** Finds out whether a card's failure is there without the card too. Throws if the environment stays broken. */
export async function examineGround(session: Session, under: Under, failed: Check): Promise<Ground> {
  const askedMs = awakeMs();
  session.inquiries += 1;
  try {
    const { runner } = session;
    const evident =
      onFullDisk(runner, [failed]) ??
      (await outOfReach(runner, under.passed ?? [], [failed])) ??
      (await hookOnBase(session, failed));
    if (evident) {
      await waitOrHalt(session, evident);
      return "restored";
    }
    if (isCommitHook(failed)) return session.base === "green" ? "sound" : "unknown";
    const tested = await oneAtATime(() => testGround(session, under, failed, askedMs));
    if (tested?.is === "down") throw halted(session, tested.unowned.why);
    if (tested?.is === "green") return tested.wasDown ? "restored" : "sound";
    return tested?.is ?? "unknown";
  } finally {
    session.inquiries -= 1;
  }
}
