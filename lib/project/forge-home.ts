import { mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Repo } from "../git/repo.ts";
import { isInside } from "../os/files.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuse } from "../rules/refusal.ts";
import { slug } from "../rules/text.ts";

// What forge keeps on this machine, outside any repository.

export function forgeHome(): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return resolve(process.env.FORGE_HOME || join(state, "forge"));
}

const folderNameOf = (repo: Repo) => `${slug(basename(repo.root), 24)}-${digest(repo.common, 8)}`;

/** This repository's part of it, which may not be there yet. */
export const projectHome = (repo: Repo): string => join(forgeHome(), "worktrees", folderNameOf(repo));

/**
 * Outside the checkout, so that a worktree cannot resolve packages or settings from it. Unless the person has chosen
 * the place, no name on its path begins with a dot: web servers and globs skip all that lies under such a folder.
 */
export function worktreeHome(repo: Repo): string {
  const isHidden = !process.env.FORGE_HOME && forgeHome().includes("/.");
  const folder = isHidden ? join(homedir(), "forge-worktrees", folderNameOf(repo)) : projectHome(repo);
  if (isInside(repo.root, folder))
    refuse(`Worktrees would go to ${dirname(folder)}, inside this checkout.`, "Set FORGE_HOME to a folder outside it.");
  mkdirSync(folder, { recursive: true });
  return realpathSync(folder);
}
