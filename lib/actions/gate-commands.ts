// The git commands that the gate prints, and never runs.

import type { FileChange } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { messageFor } from "../messages/commit.ts";
import type { Project } from "../project/project.ts";
import type { GateReport } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Card } from "../rules/state/facts.ts";
import { shellQuote } from "../rules/text.ts";
import { receiptPath } from "../store/layout.ts";
import { changedPlanFiles } from "../worktrees/plan-changes.ts";

/** git would read these characters in a path as a pattern. */
const pathspecs = (paths: readonly string[]) =>
  paths.map((path) => shellQuote(/[*?[\\]|^:/.test(path) ? `:(literal)${path}` : path)).join(" ");

/** `cwd` is where the command will be pasted. */
const gitIn = ({ root }: Repo, cwd: string) => (cwd === root ? "git" : `git -C ${shellQuote(root)}`);

/** Where a file has become a folder, or the reverse, git takes only the new paths. */
function namablePaths(changes: readonly FileChange[]): string[] {
  const added = changes.filter(({ status }) => status === "A").map(({ path }) => path);
  const isReplaced = (path: string) =>
    added.some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`));
  return changes.map(({ path }) => path).filter((path) => added.includes(path) || !isReplaced(path));
}

/** The commit that these make is the person's sign-off. */
export async function signOffCommands(
  { repo, plan }: Project,
  card: Card,
  changes: readonly FileChange[],
  cwd: string,
): Promise<string[]> {
  const paths = pathspecs(unique([...namablePaths(changes), ...(await changedPlanFiles(repo)), receiptPath(card.id)]));
  const message = messageFor(plan.config, card).map((part) => `-m ${shellQuote(part)}`);
  return [`${gitIn(repo, cwd)} add -- ${paths}`, `${gitIn(repo, cwd)} commit ${message.join(" ")} -- ${paths}`];
}

export function recoveryCommands(
  repo: Repo,
  id: string,
  changes: readonly FileChange[],
  cwd: string,
): GateReport["recovery"] {
  const added = pathspecs(changes.filter(({ status }) => status === "A").map(({ path }) => path));
  const tracked = pathspecs(changes.filter(({ status }) => status !== "A").map(({ path }) => path));
  const recovery = [
    { purpose: "Correct the files by hand, and have them judged again", command: `forge gate ${id} --recheck` },
  ];
  if (tracked)
    recovery.push({
      purpose: "Or drop the changes to tracked files",
      command: `${gitIn(repo, cwd)} restore -- ${tracked}`,
    });
  if (added) recovery.push({ purpose: "And the new files", command: `${gitIn(repo, cwd)} clean --force -- ${added}` });
  return recovery;
}
