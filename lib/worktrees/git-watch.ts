import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { git, tryGit } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { pause } from "../os/clock.ts";
import { jsonFilesIn, peek, readJson, realPath, writeWhole } from "../os/files.ts";
import type { ProcessId } from "../os/processes.ts";
import { identify, isAlive } from "../os/processes.ts";
import { groupBy, unique } from "../rules/lists.ts";
import type { Say } from "../rules/text.ts";
import { withIncludes } from "../secrets/settings-files.ts";

// Without a sandbox, a child can change git's shared settings and hooks, as husky and simple-git-hooks do by design.
// forge compares them after each child, puts back what would disarm the publish gate, and names every change.

type Snapshot = Record<string, { text: string; mode: number } | undefined>;

interface Watch {
  owner: ProcessId;
  hooks: string;
  configs: string[];
  before: Snapshot;
}

const DISARMS = /^(core\.hookspath|include\.path|includeif\..*|hook\..*|forge\..*|extensions\.worktreeconfig)$/;
/** What git itself writes in a person's daily work. */
const ROUTINE = /^(branch|submodule|lfs|maintenance)\./;
const GATE_FILE = /\/((pre-push|post-merge)(\.legacy)?|forge\.paths)$/;
const PUT_BACK = ", and forge put that back";

const watchFolder = (repo: Repo) => localPath(repo, "watches");
const watchFile = (repo: Repo, { pid }: ProcessId) => join(watchFolder(repo), `${pid}.json`);
const noticesFile = (repo: Repo) => localPath(repo, "git-changes.json");

/** The changes since the last landing, for the sign-off. */
export const readGitChanges = (repo: Repo): string[] => readJson<string[]>(noticesFile(repo)) ?? [];
export const forgetGitChanges = (repo: Repo): void => rmSync(noticesFile(repo), { force: true });

function snapshotOf(repo: Repo, { hooks, configs }: Pick<Watch, "hooks" | "configs">): Snapshot {
  const hookFiles = (peek(() => readdirSync(hooks)) ?? []).filter((name) => !name.endsWith(".sample"));
  const files = [...configs, join(repo.common, "forge.paths"), ...hookFiles.map((name) => join(hooks, name))];
  const read = (file: string) =>
    peek(() => ({ text: readFileSync(file, "latin1"), mode: statSync(file).mode & 0o777 }));
  return Object.fromEntries(files.map((file) => [file, read(file)]));
}

async function settingsIn(repo: Repo, text = ""): Promise<Map<string, string[]>> {
  const { text: listing } = await tryGit(repo, ["config", "-z", "--file", "-", "--list"], {
    input: Buffer.from(text, "latin1"),
  });
  const rows = listing
    .split("\0")
    .filter(Boolean)
    .map((row) => row.split("\n"));
  const byKey = groupBy(rows, ([key = ""]) => key);
  return new Map([...byKey].map(([key, all]) => [key, all.map(([, ...value]) => value.join("\n"))]));
}

const LOCK_TRIES = 50;

/** Another child may hold git's lock on the file for a moment. One that was killed has left it for good, so then a copy is edited. */
async function editConfig(repo: Repo, file: string, ...args: string[]): Promise<void> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const { ok, error } = await tryGit(repo, ["config", "--file", file, ...args]);
    // git says nothing when a key that is to be unset is gone already.
    if (ok || error.trim() === "") return;
    await pause(20);
  }
  const copy = join(watchFolder(repo), `${process.pid}.config`);
  copyFileSync(file, copy);
  await git(repo, ["config", "--file", copy, ...args]);
  writeWhole(realPath(file), readFileSync(copy), { mode: statSync(file).mode & 0o777 });
  rmSync(copy);
}

async function settleConfig(repo: Repo, file: string, before?: string, now?: string): Promise<string[]> {
  const [was, is] = [await settingsIn(repo, before), await settingsIn(repo, now)];
  const keys = unique([...was.keys(), ...is.keys()]).filter((key) => String(was.get(key)) !== String(is.get(key)));
  const changes: string[] = [];
  for (const key of keys.filter((one) => !ROUTINE.test(one))) {
    const turnsSandboxOn = key === "forge.sandbox" && /^(true|on|yes|1)?$/i.test(is.get(key)?.at(-1) ?? "true");
    const putsBack = DISARMS.test(key) && !turnsSandboxOn;
    changes.push(`git's setting ${key}${putsBack ? PUT_BACK : ""}`);
    if (!putsBack) continue;
    await editConfig(repo, file, "--unset-all", key);
    for (const value of was.get(key) ?? []) await editConfig(repo, file, "--add", key, value);
  }
  return changes;
}

/** Returns what has changed since the watch's snapshot. */
async function settle(repo: Repo, watch: Watch): Promise<string[]> {
  const now = snapshotOf(repo, watch);
  const changes: string[] = [];
  for (const file of unique([...Object.keys(watch.before), ...Object.keys(now)])) {
    const [was, is] = [watch.before[file], now[file]];
    if (was?.text === is?.text && was?.mode === is?.mode) continue;
    if (watch.configs.includes(file)) {
      changes.push(...(await settleConfig(repo, file, was?.text, is?.text)));
      continue;
    }
    const putsBack = was !== undefined && GATE_FILE.test(file);
    if (putsBack) writeWhole(file, Buffer.from(was.text, "latin1"), { mode: was.mode });
    changes.push(`the git hook ${basename(file)}${putsBack ? PUT_BACK : ""}`);
  }
  return changes;
}

function announce(repo: Repo, who: string, changes: readonly string[], warn: Say): void {
  const notices = changes.map((change) => `${who} ran with no sandbox, and changed ${change}.`);
  if (notices.length > 0) writeWhole(noticesFile(repo), JSON.stringify(unique([...readGitChanges(repo), ...notices])));
  for (const notice of notices) warn(notice);
}

const inTurn = pLimit(1);

/** Settles the watches of any forge that died while its child ran. */
export async function settleAbandonedWatches(repo: Repo, warn: Say): Promise<void> {
  for (const watch of jsonFilesIn<Watch>(watchFolder(repo)).filter(({ owner }) => !isAlive(owner))) {
    announce(repo, "A command of a forge that died", await inTurn(() => settle(repo, watch)), warn);
    rmSync(watchFile(repo, watch.owner), { force: true });
  }
}

/**
 * Children that overlap share one snapshot, and it is never taken anew while one of them runs, since it could then hold
 * that child's change. `named` has the changes that have been announced, and that stay.
 */
let shared: { watch: Watch; children: number; named: Set<string> } | undefined;

function beginWatch(repo: Repo, hooks: string): Watch {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME = join(homedir(), ".config") } = process.env;
  const global = GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(homedir(), ".gitconfig"), join(XDG_CONFIG_HOME, "git/config")];
  const configs = [join(repo.common, "config"), join(repo.gitDir, "config.worktree"), ...global];
  const places = { hooks, configs: unique(configs.flatMap((file) => withIncludes(file))) };
  const othersWatch = () => jsonFilesIn<Watch>(watchFolder(repo)).find(({ owner }) => isAlive(owner));
  // The child of another forge may have changed something by now, even where the hooks are. That forge knows how it was.
  const earlier = othersWatch();
  const own = { ...places, before: snapshotOf(repo, places) };
  const watch = { ...(earlier ?? othersWatch() ?? own), owner: identify(process.pid) };
  writeWhole(watchFile(repo, watch.owner), JSON.stringify(watch), { mode: 0o600 });
  return watch;
}

/** Call it before a child starts, and the function that it returns once that child has ended. */
export function watchGit(repo: Repo, hooks: string, who: string, warn: Say): () => Promise<void> {
  const own = shared ?? { watch: beginWatch(repo, hooks), children: 0, named: new Set<string>() };
  shared = own;
  own.children += 1;
  return () =>
    inTurn(async () => {
      const changes = await settle(repo, own.watch).finally(() => (own.children -= 1));
      announce(
        repo,
        who,
        changes.filter((change) => !own.named.has(change)),
        warn,
      );
      for (const change of changes) if (!change.endsWith(PUT_BACK)) own.named.add(change);
      if (own.children > 0) return;
      shared = undefined;
      rmSync(watchFile(repo, own.watch.owner), { force: true });
    });
}
