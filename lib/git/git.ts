// The one place that starts git.
import { type ChildProcess, spawn } from "node:child_process";
import { isDiskFull } from "../os/files.ts";

/** Hooks inherit these, and they would point any git that a child starts at the user's repository. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|REFLOG_ACTION|CONFIG|\w+_PATHSPECS)$/;

let inherited: NodeJS.ProcessEnv | undefined;
export function cleanEnvironment(): NodeJS.ProcessEnv {
  inherited ??= Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  return inherited;
}

/** Where git runs. */
export interface Place {
  root: string;
  /** Nobody is there to type a passphrase, and Ctrl-C must not hit git in the middle of a step. */
  unattended?: boolean;
  /** Names the git directory outright. An agent can delete a worktree's `.git`, and git would then look further up. */
  pinned?: string;
}

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
  /** Run the repository's hooks. Off by default: forge's own bookkeeping is no event for them. */
  hooks?: boolean;
  /** Stop reading after this much output. */
  maxBytes?: number;
  /** Called before git runs, so that no crash can leave a git at work that forge has no note of. */
  onStart?(pid: number): void;
}

export interface GitResult {
  ok: boolean;
  status: number | null;
  bytes: Buffer;
  text: string;
  error: string;
}

export class GitError extends Error {}

/** Trouble in one place, as a full disk is not. */
export const isGitTrouble = (error: unknown): error is GitError => error instanceof GitError && !isDiskFull(error);

/** With ignoreStat git would overlook an agent's edits, and with safecrlf it would refuse their line endings. */
const OWN_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.quotePath=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
];

/** It becomes git after one line of input. If forge dies before it has sent that, git never runs. */
const GATE = ["-c", 'read -r _ && exec git "$@"', "sh"];

export function startGit(place: Place, args: readonly string[], options: GitOptions): ChildProcess {
  const quiet = options.hooks ? [] : [...OWN_SETTINGS.flatMap((setting) => ["-c", setting]), "--literal-pathspecs"];
  // A worktree holds the whole tree, even if the checkout is sparse, and nothing in it may name a program for git to run.
  const settings = place.pinned ? ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false"] : [];
  const detached = place.unattended || options.timeoutMs !== undefined;
  const env = {
    ...cleanEnvironment(),
    LANGUAGE: "en",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_REPLACE_OBJECTS: "1",
    ...(detached && { GIT_TERMINAL_PROMPT: "0" }),
    ...(place.pinned && { GIT_DIR: place.pinned, GIT_WORK_TREE: place.root }),
    ...options.env,
  };
  const { input, onStart } = options;
  const words = [...quiet, ...settings.flatMap((setting) => ["-c", setting]), ...args];
  const child = spawn(onStart ? "/bin/sh" : "git", onStart ? [...GATE, ...words] : words, {
    cwd: place.root,
    env,
    detached,
    stdio: [input === undefined && !onStart ? "ignore" : "pipe", "pipe", "pipe"],
  });
  // A git that exits before it has read its input says why on stderr.
  child.stdin?.on("error", () => {});
  if (onStart && child.pid) {
    try {
      onStart(child.pid);
    } catch (error) {
      child.stdin?.end();
      throw error;
    }
    child.stdin?.write("\n");
  }
  return child;
}

export function tryGit(place: Place, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = startGit(place, args, options);
    const chunks: Buffer[] = [];
    let size = 0;
    let error = "";
    const full = () => size > (options.maxBytes ?? Number.POSITIVE_INFINITY);
    const finish = (status: number | null, signal: NodeJS.Signals | null) => {
      clearTimeout(timer);
      if (signal === "SIGXFSZ") error += signal;
      const bytes = Buffer.concat(chunks);
      resolve({
        ok: status === 0 || full(),
        status,
        bytes,
        error: error.trim(),
        get text() {
          return bytes.toString();
        },
      });
    };
    const timer =
      options.timeoutMs === undefined
        ? undefined
        : setTimeout(() => {
            error += `\nIt gave no answer in ${(options.timeoutMs ?? 0) / 1000}s. It may be waiting for a passphrase.`;
            if (child.pid) process.kill(-child.pid, "SIGKILL");
          }, options.timeoutMs);
    child.stdout?.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (full()) child.stdout?.destroy();
    });
    child.stderr?.on("data", (chunk) => {
      error += chunk;
    });
    child.stdin?.end(options.input);
    child
      .on("error", (cause) => reject(new GitError(`git could not be started in ${place.root}: ${cause.message}`)))
      .on("close", finish);
  });
}

export async function gitBytes(place: Place, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const result = await tryGit(place, args, options);
  if (!result.ok) throw new GitError(`git ${args[0]} failed: ${result.error || result.text}`);
  return result.bytes;
}

export async function git(place: Place, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(place, args, options)).toString().replace(/\n$/, "");
}

/** For commands run with `-z`. */
export async function gitList(place: Place, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await gitBytes(place, args, options)).toString().split("\0").slice(0, -1);
}

export const nulJoined = (items: readonly string[]): string => items.map((item) => `${item}\0`).join("");

export async function gitConfig(place: Place, ...args: string[]): Promise<string | undefined> {
  const { ok, text } = await tryGit(place, ["config", ...args]);
  return ok ? text.trim() : undefined;
}
