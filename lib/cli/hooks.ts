// What the git hooks say.

import { scratchCommit } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { commitOf } from "../git/refs.ts";
import { openRepo, type Repo } from "../git/repo.ts";
import type { Range } from "../landing/history.ts";
import { readNewWork } from "../landing/new-work.ts";
import { guardedRange } from "../landing/push.ts";
import { mayPublish } from "../rules/review/conditions.ts";
import { EXIT } from "../rules/sets.ts";
import { interruption } from "./interrupt.ts";
import { say, warn } from "./output.ts";

/** Returns whether the range may be published, and says why if it may not. */
async function passes(repo: Repo, range: Range, occasion: "push" | "merge"): Promise<boolean> {
  const work = await readNewWork(repo, range);
  if (!work) return true;
  const [{ verifyRange }, { verificationText }] = await Promise.all([
    import("../landing/verify-range.ts"),
    import("../messages/report.ts"),
  ]);
  const verification = await verifyRange(repo, range, work, occasion, {
    say: (text) => say(`forge: ${text}`),
    abort: interruption(),
  });
  if (mayPublish(verification)) for (const change of verification.changed_settings ?? []) warn(`forge: ${change}`);
  else say(verificationText(verification, true));
  return mayPublish(verification);
}

export async function judgePush(remote: string, pushes: readonly { ref: string; range: Range }[]): Promise<number> {
  const repo = await openRepo(process.cwd());
  for (const { ref, range } of pushes) {
    const guarded = await guardedRange(repo, remote, ref, range);
    if (!guarded || (await passes(repo, guarded, "push"))) continue;
    say(
      `forge: the push to ${ref} is refused. See what needs you with forge queue, or push to another branch for review.`,
    );
    return EXIT.red;
  }
  return EXIT.fine;
}

/** A squash has no commit yet, so its index is judged. */
export async function judgeMerge(squashed: boolean): Promise<number> {
  const repo = await openRepo(process.cwd());
  const [head, before] = await Promise.all([commitOf(repo, "HEAD"), commitOf(repo, squashed ? "HEAD" : "ORIG_HEAD")]);
  if (!head || !before) return EXIT.fine;
  const tip = squashed ? await scratchCommit(repo, await git(repo, ["write-tree"]), [head]) : head;
  if (await passes(repo, { tip, since: [before] }, "merge")) return EXIT.fine;
  say(
    `forge: this merge brought in work that cannot be published. To back out: git reset --merge ${before.slice(0, 12)}`,
  );
  return EXIT.red;
}
