// Where refs are files, reading those saves starting git. A repository that keeps them in a reftable has to ask it.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../os/files.ts";
import { cleanEnvironment, tryGit } from "./git.ts";
import type { Repo } from "./repo.ts";

export const usesReftable = ({ common }: Repo): boolean => existsSync(join(common, "reftable"));

/** The ref that is checked out in the worktree of this git folder. */
export function headRefIn(repo: Repo, gitDir: string): string | undefined {
  if (!usesReftable(repo)) return /^ref: (.*)/.exec(readText(join(gitDir, "HEAD")) ?? "")?.[1];
  const args = ["--git-dir", gitDir, "symbolic-ref", "--quiet", "HEAD"];
  return spawnSync("git", args, { env: cleanEnvironment(), encoding: "utf8" }).stdout.trim() || undefined;
}

export interface RefMove {
  /** There is none for the move that made the ref. */
  from?: string;
  to: string;
  by: string;
  message: string;
}

/** Oldest first. */
export async function movesOf(repo: Repo, ref: string): Promise<RefMove[]> {
  if (usesReftable(repo)) {
    const { text } = await tryGit(repo, [
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "--format=%H%x09%gn%x09%gs",
      ref,
      "--",
    ]);
    const rows = text
      .split("\n")
      .filter(Boolean)
      .reverse()
      .map((row) => row.split("\t"));
    return rows.map(([to = "", by = "", message = ""], index) => ({ from: rows[index - 1]?.[0], to, by, message }));
  }
  const rows = (readText(join(repo.common, "logs", ref)) ?? "").matchAll(/^(\w+) (\w+) (.*?) <[^\t\n]*\t?(.*)/gm);
  return [...rows].map(([, from = "", to = "", by = "", message = ""]) => ({
    from: /^0+$/.test(from) ? undefined : from,
    to,
    by,
    message,
  }));
}
