import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitConfig } from "../git/git.ts";
import { usesReftable } from "../git/ref-storage.ts";
import { readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { lines } from "../messages/layout.ts";
import { readText, realPath } from "../os/files.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { SettingsFile } from "../secrets/settings-files.ts";
import { isForgesBranch } from "../store/layout.ts";
import { placeOf } from "./snapshot.ts";

// In the sandbox a worktree has a git folder of its own, which borrows the repository's objects. So `git add`, a commit
// hook and a tool that installs hooks all work there, and none of them reaches the repository's refs, config or hooks.

/** What every private git folder starts with. */
export interface GitTemplate {
  files: Record<string, string>;
  /** The folders of objects that it borrows. */
  objects: string[];
}

const KEPT_SECTIONS = /^\s*\[(user|remote|submodule|filter|lfs|diff|merge)\b/i;
const KEPT_CORE_KEYS = /^\s*(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)\s*=.*$/gim;

function configWithoutCredentials(text: string): string {
  const sections = text.split(/^(?=\s*\[)/m).filter((section) => KEPT_SECTIONS.test(section));
  const core = lines("[core]", "repositoryformatversion = 0", "bare = false", text.match(KEPT_CORE_KEYS) ?? []);
  return `${lines(core, sections).replace(/(?<=https?:\/\/)[^/@\s]*@/g, "")}\n`;
}

function objectFolders(objects: string): string[] {
  const alternates = readText(join(objects, "info/alternates"))?.split("\n").filter(Boolean) ?? [];
  return [objects, ...alternates.flatMap((other) => objectFolders(resolve(objects, other)))];
}

/**
 * The settings that hold because of where the checkout is, as with `includeIf "gitdir:…"`. git cannot see that from a
 * private git folder, so it is asked in the checkout. The repository's own includes may give the person's name too.
 */
async function settingsOfThisPlace(repo: Repo, settings: readonly SettingsFile[]): Promise<string> {
  const listing = (await gitConfig(repo, "--list", "--show-origin", "-z")) ?? "";
  const rows = [...listing.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)];
  const origins = new Set(rows.map(([, origin = ""]) => realPath(resolve(repo.root, origin.replace(/^file:/, "")))));
  const included = settings.filter(({ isConditional, path }) => isConditional && origins.has(realPath(path)));
  const identity = ["name", "email"].flatMap((key) => {
    const value = rows.findLast(([, , name]) => name === `user.${key}`)?.[3];
    return value === undefined ? [] : `${key} = ${JSON.stringify(value)}`;
  });
  const includes = included.map(({ name }) => `path = ${JSON.stringify(`~/${name}`)}`);
  return `${lines("[include]", includes, "[user]", identity)}\n`;
}

export async function readGitTemplate(repo: Repo, settings: readonly SettingsFile[]): Promise<GitTemplate> {
  const [refs, ofThisPlace] = await Promise.all([
    readRefs(repo, ["refs/heads", "refs/tags", "refs/remotes"]),
    settingsOfThisPlace(repo, settings),
  ]);
  const people = [...refs].filter(([ref]) => !isForgesBranch(ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "")));
  const copied = ["info/exclude", "info/attributes", "shallow"].flatMap((name) => {
    const text = readText(join(repo.common, name));
    return text === undefined ? [] : [[name, text]];
  });
  const objects = join(repo.common, "objects");
  return {
    objects: objectFolders(objects),
    files: {
      ...Object.fromEntries(copied),
      config: ofThisPlace + configWithoutCredentials(readText(join(repo.common, "config")) ?? ""),
      "packed-refs": people.map(([ref, oid]) => `${oid} ${ref}\n`).join(""),
      "objects/info/alternates": `${objects}\n`,
    },
  };
}

export const privateGitOf = (worktree: Worktree): string => join(boxOf(worktree), "git");

function pointAt({ root }: Worktree, gitDir: string): void {
  rmSync(join(root, ".git"), { recursive: true, force: true });
  writeFileSync(join(root, ".git"), `gitdir: ${gitDir}\n`);
}

/** Makes the folder anew, with the worktree's HEAD and index, so that nothing which one child does there reaches the next. */
export function enterPrivateGit(repo: Repo, worktree: Worktree, { files }: GitTemplate): void {
  const folder = privateGitOf(worktree);
  rmSync(folder, { recursive: true, force: true });
  for (const name of ["refs", "hooks", "info", "objects/info"]) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  for (const name of ["HEAD", "index"])
    cpSync(join(placeOf(repo, worktree).pinned, name), join(folder, name), { preserveTimestamps: true });
  if (usesReftable(repo)) writeFileSync(join(folder, "HEAD"), `${worktree.start}\n`);
  pointAt(worktree, folder);
}

/** For a person who looks into the worktree. forge's own git never follows that pointer. */
export function leavePrivateGit(repo: Repo, worktree: Worktree): void {
  if (existsSync(worktree.root)) pointAt(worktree, placeOf(repo, worktree).pinned);
}
