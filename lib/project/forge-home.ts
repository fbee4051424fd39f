import { mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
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

/** This repository's part of it, which may not be there yet. */
export const projectHome = (repo: Repo): string =>
  join(forgeHome(), "worktrees", `${slug(basename(repo.root), 24)}-${digest(repo.common, 8)}`);

/** Outside the checkout, so that a worktree cannot resolve packages or settings from it. */
export function worktreeHome(repo: Repo): string {
  const home = forgeHome();
  if (isInside(repo.root, home))
    refuse(`Worktrees would go to ${home}, inside this checkout.`, "Set FORGE_HOME to a folder outside it.");
  const folder = projectHome(repo);
  mkdirSync(folder, { recursive: true });
  return realpathSync(folder);
}
