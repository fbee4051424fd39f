// Whether a path may be written.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside, realPath } from "../os/files.ts";
import { RECORD_FOLDERS } from "../store/layout.ts";
import { pathsOf, type Write } from "./actions.ts";
import { rootOf } from "./place.ts";
import type { Denial, RunPolicy } from "./policy.ts";

interface Destination {
  /** As the line names it, and where that really leads. */
  named: string;
  real: string;
}

function destinations({ path, cwd, how }: Write): Destination[] | undefined {
  const paths = pathsOf(path);
  if (!paths || (cwd === undefined && !paths.every((one) => isAbsolute(one)))) return undefined;
  return paths.map((one) => {
    const full = isAbsolute(one) ? one : `${cwd}/${one}`;
    // Removing or staging a link concerns the link itself.
    const itself = (how === "remove" || how === "stage") && !one.endsWith("/");
    return { named: resolve(full), real: itself ? join(realPath(dirname(full)), basename(full)) : realPath(full) };
  });
}

const DEVICE = /^\/dev\/(null|stdout|stderr|tty|fd\/\d+|(tcp|udp)\/.*)$/;
const RECORDS = [...Object.keys(RECORD_FOLDERS), "answers", "hooks", "config\\.ya?ml"].join("|");
const OFF_LIMITS = new RegExp(
  `(^|/)(\\.forge(/?$|/(${RECORDS})(/|$)|/[^/]*[*?[])|\\.git(/|$)|\\.claude/settings[^/]*$|\\.codex/(hooks\\.json|config\\.toml)$|\\.husky/(pre-push|post-merge)$)`,
  "i",
);

const KEPT = ".git .forge/config.yaml .claude/settings.json .codex/hooks.json .husky/pre-push".split(" ");

/** Whether removing these would take along what keeps an agent in check, as a part of a folder or by a pattern. */
async function takesAlong(paths: readonly string[], cwd: string): Promise<boolean> {
  const root = realPath(rootOf(cwd) ?? cwd);
  const kept = KEPT.map((path) => join(root, path)).filter((path) => existsSync(path));
  if (kept.some((path) => paths.some((removed) => isInside(removed, path)))) return true;
  // A star leaves out the names that begin with a dot, except in the lists of `find`.
  const patterns = paths.filter((path) => /\/\.[^/]*[*?[][^/]*$|\/\*\*\/(?!\*$)/.test(path));
  if (patterns.length === 0) return false;
  const { matchesAny } = await import("../rules/plan/scope.ts");
  const globs = patterns.map((pattern) => relative(root, pattern));
  return kept.some((path) => matchesAny(relative(root, path), globs));
}

/** A person's own agent may write anywhere but to what keeps it in check. */
export async function judgePersonalWrites(all: readonly Write[], cwd: string): Promise<Denial | undefined> {
  for (const write of all.filter(({ how }) => how !== "stage" && how !== "mkdir")) {
    const paths = destinations(write)?.map(({ real }) => real) ?? [write.path.text.replaceAll('"', "")];
    if (paths.some((path) => OFF_LIMITS.test(path)) || (write.how === "remove" && (await takesAlong(paths, cwd))))
      return {
        why: `${write.path.text} holds forge's records or settings, or git's`,
        instead:
          "Cards and waves may be edited, or written with `forge add <title>`. For the rest, tell the person what to change.",
      };
  }
  return undefined;
}

const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp"];

/** The temporary folder that the path names. On macOS each has a second name, under /private. */
const temporaryFolderOf = (named: string): string | undefined =>
  TEMPORARY_FOLDERS.find((folder) => isInside(folder, named) || isInside(realPath(folder), named));

/** Without the sandbox, /tmp is the machine's, and the checkout, the worktrees or the home may lie in it. */
function isTemporary({ named, real }: Destination, { root, scratch, checkout }: RunPolicy): boolean {
  if (isInside(scratch, real)) return true;
  const temporary = temporaryFolderOf(named);
  if (!temporary || isInside(root, named)) return false;
  const folder = realPath(temporary);
  if (!isInside(folder, real)) return false;
  const [top = ""] = relative(folder, real).split("/");
  const [start = "", end = ""] = [top.split(/[*?[]/)[0], top.split(/[*?\]]/).at(-1)];
  const mayName = (name: string) => (start === top ? name === top : name.startsWith(start) && name.endsWith(end));
  const holds = (kept?: string) =>
    kept && isInside(folder, kept) && mayName(relative(folder, kept).split("/")[0] ?? "");
  return top !== "" && ![root, checkout, process.env.HOME].some(holds);
}

/** Why a path under a temporary folder does not count as temporary. */
function whyNotTemporary({ named, real }: Destination, temporary: string): string {
  const folder = realPath(temporary);
  if (real === folder) return `${temporary} itself is shared, and only what is in it may be changed`;
  if (!isInside(folder, real)) return `${named} is a link that leads to ${real}`;
  return `${named} can reach into the folder that holds the worktree, the checkout or the home`;
}

/** An agent that has already gone to /tmp is not told to go there. */
const IN_A_FOLDER_OF_ITS_OWN = 'Work in a new folder of your own: `cd "$(mktemp -d)"`.';

/** With `untracked`, it is dropped if git takes no notice of that path. */
type Objection = Denial & { untracked?: { path: string; isRemoved: boolean } };

async function objectionTo(write: Write, destination: Destination, policy: RunPolicy): Promise<Objection | undefined> {
  const { root, scope, undo } = policy;
  if (DEVICE.test(destination.named) || isTemporary(destination, policy)) return undefined;
  const tried = isInside(root, destination.named) ? undefined : temporaryFolderOf(destination.named);
  if (tried && !isInside(root, destination.real))
    return { why: whyNotTemporary(destination, tried), instead: IN_A_FOLDER_OF_ITS_OWN };
  const temporary = tried ? IN_A_FOLDER_OF_ITS_OWN : "Temporary files go in /tmp, or where `mktemp -d` says.";
  if (!scope) return { why: "This role cannot write", instead: `Read and judge only. ${temporary}` };
  const instead = `This card may change: ${scope.allow.join(", ")}. ${temporary} If the card cannot be done within its paths, report status "blocked".`;
  if (!isInside(root, destination.real)) return { why: `${write.path.text} is outside the card's worktree`, instead };
  const path = relative(root, destination.real);
  const { outOfScope } = await import("../rules/plan/scope.ts");
  const why = outOfScope(path, scope);
  if (!why || write.how === "mkdir" || undo.includes(path)) return undefined;
  const mayBeUntracked = write.how !== "stage" && path !== "" && !why.startsWith("belongs");
  const untracked = mayBeUntracked ? { path, isRemoved: write.how === "remove" } : undefined;
  return { why: `${path || "The worktree's root"} ${why}`, instead, untracked };
}

/** Neither an ignored file nor the removal of an untracked one can reach the commit. git is asked once for each kind. */
async function firstThatHolds(objections: readonly Objection[], root: string): Promise<Denial | undefined> {
  const { tryGit } = await import("../git/git.ts");
  const { matchesAny } = await import("../rules/plan/scope.ts");
  const asked = objections.flatMap(({ untracked }) => untracked ?? []);
  const ask = async (isRemoved: boolean, args: string[], input?: string) => {
    if (!asked.some((one) => one.isRemoved === isRemoved)) return [];
    const { status, text, error } = await tryGit({ root }, args, { hooks: true, input });
    if (status !== 0 && status !== 1) throw new Error(error);
    return text.split("\0").filter(Boolean);
  };
  // A pattern for a folder ignores a path only if that is known to be a folder.
  const written = asked.map(({ path }) => `${path}\0${path}/\0`).join("");
  const ignored = new Set(await ask(false, ["check-ignore", "-z", "--stdin"], written));
  const removed = asked.flatMap(({ path }) => [`:(glob)${path}`, `:(glob)${path}/**`, `:(literal)${path}`]);
  const tracked = await ask(true, ["ls-files", "-z", "--", ...new Set(removed)]);
  const holds = ({ untracked }: Objection) => {
    if (!untracked) return true;
    const { path, isRemoved } = untracked;
    if (isRemoved) return tracked.some((file) => matchesAny(file, [path, `${path}/**`]));
    return !ignored.has(path) && !ignored.has(`${path}/`);
  };
  const { why, instead = "" } = objections.find(holds) ?? {};
  return why === undefined ? undefined : { why, instead };
}

export async function judgeRunWrites(all: readonly Write[], policy: RunPolicy): Promise<Denial | undefined> {
  const objections: Objection[] = [];
  for (const write of all) {
    const places = destinations(write);
    const form = policy.scope ? "grep -rl old <path> | xargs sed -i s/old/new/" : "git diff > /tmp/output";
    if (!places)
      return {
        why: `It cannot be told where ${write.path.text} is`,
        instead: `Write the path out, or the folder that a list of files comes from, as in \`${form}\`.`,
      };
    for (const place of places) objections.push(...[(await objectionTo(write, place, policy)) ?? []].flat());
  }
  return objections.length > 0 ? firstThatHolds(objections, policy.root) : undefined;
}
