// The one way in which forge changes anything: lock, read the facts, decide, carry the effects out, and bring the caches
// into line. Slow work runs before this, and its `decide` checks that the facts which it started from still stand.
import pLimit from "p-limit";
import { finishMove } from "../git/move-branch.ts";
import type { Repo } from "../git/repo.ts";
import { isLocked, withLock } from "../project/lock.ts";
import type { Project } from "../project/project.ts";
import { readProject, rereadProject } from "../project/project.ts";
import type { Reader } from "../project/readers.ts";
import type { Say } from "../rules/text.ts";
import { shareRecords } from "../team/remote.ts";
import type { Commit } from "./base.ts";
import { commitToBase, leavePublishBranch } from "./base.ts";
import type { WriteEffect } from "./effects.ts";
import { applyEffects } from "./effects.ts";
import { reconcile, reconcileStaging } from "./reconcile.ts";

/** Whoever writes: a person's command, or a run. */
export interface Writer {
  repo: Repo;
  say: Say;
  read: Reader;
}

export interface Decision<Result> {
  effects: WriteEffect[];
  result: Result;
}

export const writerFor = (repo: Repo, say: Say): Writer => ({ repo, say, read: () => readProject(repo) });

/** Jobs of one process queue here, instead of polling the lock file. */
const turn = pLimit(1);

function withWriteLock<Result>({ repo, say }: Writer, work: () => Promise<Result>): Promise<Result> {
  return turn(() =>
    withLock(repo, "write", async () => {
      for (const note of await finishMove(repo)) say(note);
      return work();
    }),
  );
}

/** For a command that only reads. A living holder of the lock is making the move now, or has put it right itself. */
export async function recoverMove(writer: Writer): Promise<void> {
  if (!isLocked(writer.repo, "write")) await withWriteLock(writer, async () => {});
}

/** A write that commits nothing leaves the checkout alone, so it carries out only what consists of records. */
async function settleOwed(writer: Writer, project: Project, commits: boolean): Promise<[Project, string[]]> {
  const due = project.owed.filter(({ effects }) => commits || effects.every(({ kind }) => kind === "record"));
  if (due.length === 0) return [project, []];
  const edited = await applyEffects(
    project,
    due.flatMap(({ effects }) => effects),
    writer.say,
  );
  return [await writer.read(), [...edited, ...due.flatMap(({ file }) => file ?? [])]];
}

/** Only these can change what staging should hold. */
const changesStaging = (effect: WriteEffect) =>
  effect.kind === "record" && ["merge", "parked", "retry", "answer"].includes(effect.record);

/**
 * Without `commit`, new records wait in the outbox, where they already count. A run writes that way, because a commit
 * in the middle of the night could break the person's own, or be amended away.
 */
export async function write<Result>(
  writer: Writer,
  decide: (project: Project) => Decision<Result> | Promise<Decision<Result>>,
  commit?: Commit,
): Promise<Result> {
  const { repo, say } = writer;
  const { result, decided } = await withWriteLock(writer, async () => {
    const [project, owedFiles] = await settleOwed(writer, await writer.read(), commit !== undefined);
    const { effects, result } = await decide(project);
    const edited = await applyEffects(project, effects, say);
    if (!commit) {
      if (effects.some(changesStaging)) await reconcileStaging(await rereadProject(project), say);
      return { result };
    }
    await leavePublishBranch(repo, project.plan.config, say);
    const decided = await (edited.length > 0 ? writer.read() : rereadProject(project));
    const hasMoved = await commitToBase(decided, commit, [...owedFiles, ...edited], say);
    await reconcile(hasMoved ? await rereadProject(decided) : decided, say);
    return { result, decided };
  });
  // Outside the lock, since it waits for the network.
  if (decided) await shareRecords(decided, say);
  return result;
}

/** For effects that hold whatever the facts are by now. */
export const writeEffects = (writer: Writer, effects: WriteEffect[], commit?: Commit): Promise<void> =>
  write(writer, () => ({ effects, result: undefined }), commit);

/** Brings the caches into line with the facts, and commits nothing. Returns the facts as they then are. */
export function rebuildCaches(writer: Writer): Promise<Project> {
  return withWriteLock(writer, async () => {
    await reconcile(await writer.read(), writer.say);
    return writer.read();
  });
}
