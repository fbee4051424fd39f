// One card, judged and left uncommitted, for a person who reads every diff first.

import type { Attempt } from "../attempt/attempt.ts";
import { attemptAt, codeOnly, newProgress, prepareWithEarlierWork } from "../attempt/attempt.ts";
import { judgePersonsWork, theirFiles } from "../attempt/by-person.ts";
import { receiptFor } from "../attempt/receipt.ts";
import type { Verdict } from "../attempt/rounds.ts";
import { playRounds, verdictOf } from "../attempt/rounds.ts";
import { scratchCommit } from "../git/commits.ts";
import { changesBetween, isRecordPath } from "../git/objects.ts";
import { localPath } from "../git/repo.ts";
import { dirtyFiles } from "../git/status.ts";
import { refuseUnlessStartable } from "../messages/card.ts";
import { proofWarnings } from "../messages/proof.ts";
import { readJson, writeWhole } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import type { Progress } from "../project/worktree-notes.ts";
import type { GateReport } from "../rules/generated/formats.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { failureExcerpt } from "../rules/review/failure-output.ts";
import { knownCost } from "../rules/schedule/breaker.ts";
import type { CardView } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { withoutLeaks } from "../secrets/in-changes.ts";
import type { Session } from "../session/session.ts";
import { Ended, Halted } from "../session/session.ts";
import { recordSpend } from "../session/spending.ts";
import { receiptPath, savedRef } from "../store/layout.ts";
import { toYaml } from "../store/records.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import { treeOfCheckout } from "../worktrees/plan-changes.ts";
import { applyToCheckout, treeOfWorktree } from "../worktrees/snapshot.ts";
import type { Decision } from "../write/write.ts";
import { write } from "../write/write.ts";
import { recoveryCommands, signOffCommands } from "./gate-commands.ts";
import { examineGround } from "./inquiry.ts";
import type { Taken } from "./take.ts";
import { asIfFree, hold, holding } from "./take.ts";

/** What `--recheck` needs from the gate before it. */
interface GateNote {
  head: string;
  theirs: string[];
  progress: Progress;
}

/** `from` is the tree that the checkout has, and `to` the one that it is to get. */
interface Gated {
  attempt: Attempt;
  verdict: Verdict;
  from: string;
  to: string;
}

export async function refuseDirtyScope({ repo }: Project, { id, card }: CardView): Promise<void> {
  const dirty = (await dirtyFiles(repo)).map(({ path }) => path);
  const inScope = dirty.filter((path) => !isRecordPath(path) && matchesAny(path, card.allow));
  if (inScope.length > 0)
    refuse(
      `You have changes inside the card's paths: ${listed(inScope)}.`,
      `Commit them, or have them judged as the card's work: forge gate ${id} --recheck`,
    );
}

/** The receipt of an earlier gate goes first, because it must not outlive the files that it vouched for. */
function decideGate(now: Project, id: string): Decision<Taken> {
  const project = asIfFree(now, id, "gated");
  const view = refuseUnlessStartable(project.state, id, { inCheckout: true });
  const { effects, result } = hold(project, view, holding(project, view, baseCommit(project)));
  return { effects: [{ kind: "delete", file: receiptPath(id) }, ...effects], result };
}

/** An outage ends the gate like any failure, so that the work still reaches the checkout. */
const examinerFor =
  (session: Session, { wave }: CardView): Attempt["examine"] =>
  (failed) =>
    examineGround(session, { wave: wave ?? 1, receipts: [] }, failed).catch((error) => {
      throw error instanceof Halted
        ? new Ended({ cause: "environment", reason: error.problems[0]?.problem ?? "" })
        : error;
    });

async function byAgent(session: Session, { project, view, worktree }: Taken, { progress }: GateNote): Promise<Gated> {
  const attempt = {
    ...(await attemptAt(session, project, view, worktree, progress)),
    alone: true,
    examine: examinerFor(session, view),
  };
  const verdict = await verdictOf(async () => {
    await prepareWithEarlierWork(attempt);
    return playRounds(attempt);
  });
  const unjudged = async () =>
    worktree.ready ? treeOfWorktree(project.repo, worktree, view.card.allow) : worktree.start;
  worktree.keptAs = progress.snapshot ?? (await unjudged());
  return { attempt, verdict, from: worktree.start, to: worktree.keptAs };
}

async function byPerson(
  session: Session,
  { project, view }: Taken,
  { head, theirs, progress }: GateNote,
): Promise<Gated> {
  const from = await treeOfCheckout(project, head, theirs);
  const { attempt, verdict } = await judgePersonsWork(session, project, view, {
    start: head,
    tree: from,
    progress,
    alone: true,
  });
  return { attempt, verdict, from, to: verdict.judgment?.tree ?? from };
}

/** Puts the work in the checkout, unstaged, and beside a pass its receipt. That receipt is the record of the pass. */
async function deliver({ attempt, verdict, from }: Gated, tree: string): Promise<void> {
  const { session, card, worktree } = attempt;
  const { repo } = session;
  const declined = await write(session, async (): Promise<Decision<string | undefined>> => {
    const why = await applyToCheckout(repo, from, tree);
    if (why) {
      const clean = await withoutLeaks(repo, session.plan.config, worktree.start, tree);
      const commit = await scratchCommit(repo, clean, [worktree.start], `Work on ${card.id}`);
      return {
        effects: [{ kind: "save", card: card.id, commit }],
        result: `${why}. It is kept as ${savedRef(card.id, commit)}`,
      };
    }
    if (verdict.failure) return { effects: [], result: undefined };
    const text = toYaml("receipt", { ...receiptFor(attempt, verdict.judgment, verdict.decision), solo: true });
    return { effects: [{ kind: "create", file: receiptPath(card.id), text }], result: undefined };
  });
  if (declined)
    refuse(`The work cannot be put in your checkout: ${declined}.`, "Move that aside, and run the gate again.");
}

async function judgeAndDeliver(session: Session, taken: Taken, recheck: boolean, cwd: string): Promise<GateReport> {
  const { project, view } = taken;
  const { repo } = project;
  const { id, card } = view;
  const head = baseCommit(project);
  const file = localPath(repo, "gate", `${id}.json`);
  const earlier = recheck ? readJson<GateNote>(file) : undefined;
  const note =
    earlier?.head === head
      ? earlier
      : { head, theirs: await theirFiles(project, card), progress: newProgress(view, []) };
  const gated = await (recheck ? byPerson : byAgent)(session, taken, note);
  writeWhole(file, JSON.stringify({ ...note, progress: gated.attempt.progress } satisfies GateNote));

  const tree = await codeOnly(repo, head, gated.to);
  await deliver(gated, tree);
  const changes = await changesBetween(repo, head, tree);
  const { failure, judgment, decision = null } = gated.verdict;
  for (const text of proofWarnings([{ ...card, card: id, proof: judgment?.proof }]))
    session.journal.add({ type: "warning", text });
  return {
    version: 1,
    mode: "gate",
    card: id,
    passed: !failure,
    files: changes.map(({ path }) => path),
    checks: (judgment?.checks ?? []).map((check) => ({ ...check, output: failureExcerpt(check.output, 4000) })),
    criteria: judgment?.criteria ?? [],
    findings: judgment?.round.findings ?? [],
    decision,
    reason: failure?.reason ?? decision?.reason ?? "",
    cost_usd: knownCost(session.journal.totals.spend),
    commands: failure ? [] : await signOffCommands(project, card, changes, cwd),
    recovery: failure ? recoveryCommands(repo, id, changes, cwd) : [],
    safety: { committed: false, pushed: false, pr_opened: false, merged: false, status_written: false },
  };
}

/** `cwd` is where the printed commands will be pasted. */
export async function runGate(session: Session, id: string, recheck: boolean, cwd: string): Promise<GateReport> {
  const taken = await write(session, (project) => decideGate(project, id));
  try {
    return await judgeAndDeliver(session, taken, recheck, cwd);
  } finally {
    await closeWorktree(session.runner, taken.worktree);
    await recordSpend(session);
  }
}
