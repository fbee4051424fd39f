// One card, judged and left uncommitted, for a person who reads every diff first.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { attemptAt, codeOnly, newProgress, prepareWithEarlierWork } from "../attempt/attempt.ts";
import { messageFor, receiptFor } from "../attempt/receipt.ts";
import { playRounds } from "../attempt/rounds.ts";
import { scratchCommit } from "../git/commits.ts";
import { changesBetween, type FileChange } from "../git/objects.ts";
import { setRefs } from "../git/refs.ts";
import { localPath } from "../git/repo.ts";
import { dirtyFiles } from "../git/status.ts";
import { readJson, writeWhole } from "../os/files.ts";
import { baseCommit, type Project } from "../project/project.ts";
import { noteWorktree, type Progress } from "../project/worktree-notes.ts";
import type { GateReport } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { knownCost } from "../rules/schedule/breaker.ts";
import type { CardView } from "../rules/state/state.ts";
import { listed, shellQuote, tail } from "../rules/text.ts";
import { clearWorktree, orEnvironment } from "../run/work.ts";
import type { Session } from "../session/session.ts";
import { receiptPath, savedRef } from "../store/layout.ts";
import { toYaml } from "../store/records.ts";
import { reserveWorktree } from "../worktrees/lifecycle.ts";
import { applyToCheckout, treeOfWorktree } from "../worktrees/snapshot.ts";
import { changedPlanFiles } from "../write/base.ts";
import { judgeByHand, theirFiles, treeOfCheckout } from "./by-hand.ts";

/** What `--recheck` needs from the gate before it. */
interface Note {
  head: string;
  theirs: string[];
  progress: Progress;
}

export async function refuseDirtyScope({ repo }: Project, { id, card }: CardView): Promise<void> {
  const dirty = (await dirtyFiles(repo))
    .map(({ path }) => path)
    .filter((path) => !path.startsWith(".forge/") && matchesAny(path, card.allow));
  if (dirty.length > 0)
    refuse(
      `You have changes inside the card's paths: ${listed(dirty)}.`,
      `Commit them, or have them judged as the card's work: forge gate ${id} --recheck`,
    );
}

async function byAgent(session: Session, project: Project, view: CardView, head: string) {
  const progress = newProgress(view, []);
  const worktree = reserveWorktree(project.repo, { card: view.id, start: head, progress });
  const attempt = await attemptAt(session, project, view, worktree, progress);
  try {
    const verdict = await orEnvironment(async () => {
      await prepareWithEarlierWork(attempt);
      return playRounds(attempt);
    });
    const tree =
      progress.snapshot ?? (worktree.ready ? await treeOfWorktree(project.repo, worktree, view.card.allow) : head);
    noteWorktree(project.repo, worktree, { keptAs: tree });
    return { attempt, verdict, from: head, to: tree };
  } finally {
    await clearWorktree(session, worktree);
  }
}

async function byPerson(session: Session, project: Project, view: CardView, { head, theirs, progress }: Note) {
  const from = await treeOfCheckout(project, head, theirs);
  const judged = await judgeByHand(session, project, view, head, from, progress);
  return { ...judged, from, to: judged.verdict.judgment?.tree ?? from };
}

/** git would read these characters in a path as a pattern. */
const pathspecs = (paths: readonly string[]) =>
  paths.map((path) => shellQuote(/[*?[\\]|^:/.test(path) ? `:(literal)${path}` : path)).join(" ");

/** Where a file has become a folder, or the reverse, git takes only the new paths. */
function namable(changes: readonly FileChange[]): string[] {
  const added = changes.filter(({ status }) => status === "A").map(({ path }) => path);
  return changes
    .map(({ path }) => path)
    .filter(
      (path) =>
        added.includes(path) || !added.some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`)),
    );
}

function recoveryBrief(git: string, id: string, changes: readonly FileChange[]): GateReport["recovery"] {
  const paths = (added: boolean) =>
    pathspecs(changes.filter(({ status }) => (status === "A") === added).map(({ path }) => path));
  return [
    { purpose: "Correct the files by hand, and have them judged again", command: `forge gate ${id} --recheck` },
    ...(paths(false)
      ? [{ purpose: "Or drop the changes to tracked files", command: `${git} restore -- ${paths(false)}` }]
      : []),
    ...(paths(true) ? [{ purpose: "And the new files", command: `${git} clean --force -- ${paths(true)}` }] : []),
  ];
}

/** `cwd` is where the printed commands will be pasted. */
export async function runGate(
  session: Session,
  project: Project,
  view: CardView,
  recheck: boolean,
  cwd: string,
): Promise<GateReport> {
  const { repo } = project;
  const { id, card } = view;
  const head = baseCommit(project);
  const gateFile = localPath(repo, "gate", `${id}.json`);
  const earlier = recheck ? readJson<Note>(gateFile) : undefined;
  const note =
    earlier?.head === head
      ? earlier
      : { head, theirs: await theirFiles(project, view), progress: newProgress(view, []) };
  // The receipt of an earlier gate must not outlive the files that it vouched for.
  rmSync(join(repo.root, receiptPath(id)), { force: true });
  const { attempt, verdict, from, to } = await (recheck
    ? byPerson(session, project, view, note)
    : byAgent(session, project, view, head));
  writeWhole(gateFile, JSON.stringify({ ...note, progress: attempt.progress } satisfies Note));

  const tree = await codeOnly(repo, head, to);
  const declined = await applyToCheckout(repo, from, tree);
  if (declined) {
    const commit = await scratchCommit(repo, tree, [head], `Work on ${id}`);
    await setRefs(repo, { [savedRef(id, commit)]: commit });
    refuse(`The work cannot be put in your checkout: ${declined}.`, `It is kept as ${savedRef(id, commit)}.`);
  }
  const changes = await changesBetween(repo, head, tree);
  const git = cwd === repo.root ? "git" : `git -C ${shellQuote(repo.root)}`;
  const { failure, judgment, decision = null } = verdict;
  const commands: string[] = [];
  if (!verdict.failure) {
    writeWhole(
      join(repo.root, receiptPath(id)),
      toYaml("receipt", { ...receiptFor(attempt, verdict.judgment, verdict.decision), solo: true }),
    );
    const paths = pathspecs(unique([...namable(changes), ...(await changedPlanFiles(repo)), receiptPath(id)]));
    commands.push(
      `${git} add -- ${paths}`,
      `${git} commit ${messageFor(session.plan.config, card)
        .map((part) => `-m ${shellQuote(part)}`)
        .join(" ")} -- ${paths}`,
    );
  }
  return {
    version: 1,
    mode: "gate",
    card: id,
    passed: !failure,
    files: changes.map(({ path }) => path),
    checks: (judgment?.checks ?? []).map((check) => ({ ...check, output: tail(check.output, 4000) })),
    criteria: judgment?.criteria ?? [],
    findings: judgment?.round.findings ?? [],
    decision,
    reason: failure?.reason ?? decision?.reason ?? "",
    cost_usd: knownCost(session.journal.totals.spend),
    commands,
    recovery: failure ? recoveryBrief(git, id, changes) : [],
    safety: { committed: false, pushed: false, pr_opened: false, merged: false, status_written: false },
  };
}
