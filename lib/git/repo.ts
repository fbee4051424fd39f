import { join, resolve } from "node:path";
import { refuse } from "../rules/refusal.ts";
import { type Place, tryGit } from "./git.ts";

export interface Repo extends Place {
  /** This checkout's git directory, and the one that all worktrees share. */
  gitDir: string;
  common: string;
  /** Base: the branch that was checked out when forge started. */
  branch: string | undefined;
}

export async function openRepo(folder: string): Promise<Repo> {
  const asked = [
    "--show-toplevel",
    "--absolute-git-dir",
    "--git-common-dir",
    "--show-object-format",
    "--symbolic-full-name",
    "HEAD",
  ];
  const { ok, text, error } = await tryGit({ root: folder }, ["rev-parse", ...asked]);
  const [root, gitDir, common, format, head] = text.split("\n");
  if (!root || !gitDir || !common)
    refuse(`${folder} is not inside a git checkout (${error}).`, "Go to your project, or run: git init");
  if (format !== "sha1")
    refuse("This repository uses SHA-256 object names, which forge cannot write.", "Use a SHA-1 repository.");
  // Before the first commit HEAD does not resolve, but it already names a branch.
  const ref = ok ? head : (await tryGit({ root }, ["symbolic-ref", "HEAD"])).text.trim();
  return {
    root,
    gitDir,
    common: resolve(folder, common),
    branch: ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : undefined,
  };
}

/** A path in forge's local, uncommitted state. */
export const localPath = (repo: Pick<Repo, "common">, ...path: string[]): string => join(repo.common, "forge", ...path);

export function baseOf(repo: Repo): string {
  const cure = "Finish any rebase, or run: git switch <branch>";
  return repo.branch ?? refuse("HEAD is not on a branch, so forge has nowhere to commit.", cure);
}
