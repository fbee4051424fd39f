import { readObjects } from "./cat-file.ts";
import { GitError, git, gitConfig, tryGit } from "./git.ts";
import { parseCommit } from "./objects.ts";
import type { Repo } from "./repo.ts";
import { writeObject } from "./trees.ts";

/** Long enough for a hardware key; a signer that takes longer is waiting for a person. */
const SIGNING_TIMEOUT_MS = 20_000;

const signs = new WeakMap<Repo, Promise<string | undefined>>();

/** A commit with the user's identity and, if they sign, their signature. */
export async function makeCommit(
  repo: Repo,
  tree: string,
  parents: readonly string[],
  message: string,
  env?: NodeJS.ProcessEnv,
): Promise<string> {
  // commit-tree ignores commit.gpgSign.
  if (!signs.has(repo)) signs.set(repo, gitConfig(repo, "--type=bool", "commit.gpgSign"));
  const signed = (await signs.get(repo)) === "true";
  const args = ["commit-tree", ...(signed ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  return git(repo, args, {
    input: `${message.trimEnd()}\n`,
    env,
    timeoutMs: signed && repo.unattended ? SIGNING_TIMEOUT_MS : undefined,
  });
}

/** A commit for forge's own use, which no branch ever holds. It needs neither identity nor signer. */
export function scratchCommit(
  repo: Repo,
  tree: string,
  parents: readonly string[],
  message = "forge",
): Promise<string> {
  const who = `forge <forge@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const lines = [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    `author ${who}`,
    `committer ${who}`,
    "",
    message,
    "",
  ];
  return writeObject(repo, "commit", Buffer.from(lines.join("\n")));
}

export async function readCommits(repo: Repo, ...oids: string[]) {
  return (await readObjects(repo, oids)).map((object, index) => {
    if (object?.type !== "commit") throw new GitError(`The commit ${oids[index]} is not in this repository.`);
    return parseCommit(object);
  });
}

/** The tree that `commit`'s change gives on top of `onto`, conflict markers and all. It touches no worktree. */
export async function applyChange(repo: Repo, commit: string, onto: string) {
  const [picked, target] = await readCommits(repo, commit, onto);
  if (!picked || !target) throw new Error("readCommits returns one commit for each id");
  if (picked.parents[0] === onto) return { picked, tree: picked.tree, conflicts: [] };
  // Before git 2.40 merge-tree cannot be told its merge base, so `onto` is restated as a sibling of the commit.
  const sibling = await scratchCommit(repo, target.tree, picked.parents.slice(0, 1));
  const { status, text, error } = await tryGit(repo, [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    sibling,
    commit,
  ]);
  const [tree = "", ...conflicts] = text.split("\0").filter(Boolean);
  if (!/^\w{40}$/.test(tree)) throw new GitError(`git merge-tree failed (forge needs git 2.38 or later): ${error}`);
  return { picked, tree, conflicts: status !== 0 && conflicts.length === 0 ? ["a moved folder"] : conflicts };
}

export type Picked = { commit: string } | { conflicts: string[] };

const picks = new Map<string, Promise<Picked>>();

/** A `scratch` pick is only for looking at, and needs neither identity nor signer. */
export function cherryPick(repo: Repo, commit: string, onto: string, scratch = false): Promise<Picked> {
  const pick = async (): Promise<Picked> => {
    const { picked, tree, conflicts } = await applyChange(repo, commit, onto);
    if (picked.parents[0] === onto) return { commit };
    if (conflicts.length > 0) return { conflicts };
    if (scratch) return { commit: await scratchCommit(repo, tree, [onto]) };
    return { commit: await makeCommit(repo, tree, [onto], picked.message, picked.author) };
  };
  const key = `${repo.common} ${commit} ${onto} ${scratch}`;
  const result = picks.get(key) ?? pick();
  picks.set(key, result);
  result.catch(() => picks.delete(key));
  return result;
}

export async function personName(repo: Repo): Promise<string> {
  return (await git(repo, ["var", "GIT_AUTHOR_IDENT"])).replace(/ \d+ \S+$/, "");
}

/** The newest commit up to `tip`, other than a merge, that added the file. */
export async function commitThatAdded(repo: Repo, tip: string, path: string): Promise<string | undefined> {
  const filter = ["-1", "--no-merges", "--full-history", "--no-renames", "--diff-filter=A"];
  return (
    (await git(repo, ["log", "--format=%H", "--no-patch", "--no-show-signature", ...filter, tip, "--", path])) ||
    undefined
  );
}
