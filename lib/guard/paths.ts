// Whether a path may be written.

import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside, realPath } from "../os/files.ts";
import { RECORD_FOLDERS } from "../store/layout.ts";
import { pathsOf, type Write } from "./actions.ts";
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

/** A person's own agent may write anywhere but to what keeps it in check. */
export function judgePersonalWrite(write: Write): Denial | undefined {
  const paths = destinations(write)?.map(({ real }) => real) ?? [write.path.text.replaceAll('"', "")];
  if (write.how === "stage" || write.how === "mkdir" || !paths.some((path) => OFF_LIMITS.test(path))) return undefined;
  return {
    why: `${write.path.text} holds forge's records or settings, or git's`,
    instead:
      "Cards and waves may be edited, or written with `forge add <title>`. For the rest, tell the person what to change.",
  };
}

const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp"];

/** Without the sandbox, /tmp is the machine's, and the checkout, the worktrees or the home may lie in it. */
function isTemporary({ named, real }: Destination, { root, scratch, checkout }: RunPolicy): boolean {
  if (isInside(scratch, real)) return true;
  return TEMPORARY_FOLDERS.some((temporary) => {
    const folder = realPath(temporary);
    if (!isInside(temporary, named) || isInside(root, named) || !isInside(folder, real)) return false;
    const [top = ""] = relative(folder, real).split("/");
    const [start = "", end = ""] = [top.split(/[*?[]/)[0], top.split(/[*?\]]/).at(-1)];
    const mayName = (name: string) => (start === top ? name === top : name.startsWith(start) && name.endsWith(end));
    const holds = (kept?: string) =>
      kept && isInside(folder, kept) && mayName(relative(folder, kept).split("/")[0] ?? "");
    return top !== "" && ![root, checkout, process.env.HOME].some(holds);
  });
}

/** Neither an ignored file nor the removal of an untracked one can reach the commit. */
async function leavesNoTrace(root: string, path: string, how: Write["how"]): Promise<boolean> {
  const { tryGit } = await import("../git/git.ts");
  const ask = (...args: string[]) => tryGit({ root }, args, { hooks: true });
  // A pattern for a folder ignores a path only if that is known to be a folder.
  if (how !== "remove") return (await ask("check-ignore", "--", path, `${path}/`)).ok;
  const { ok, text } = await ask("ls-files", "--", `:(glob)${path}`, `:(glob)${path}/**`, `:(literal)${path}`);
  return ok && text === "";
}

async function judgeDestination(
  write: Write,
  destination: Destination,
  policy: RunPolicy,
): Promise<Denial | undefined> {
  const { root, scope, undo } = policy;
  if (DEVICE.test(destination.named) || isTemporary(destination, policy)) return undefined;
  const temporary = "Temporary files go in /tmp, or where `mktemp -d` says.";
  if (!scope) return { why: "This role cannot write", instead: `Read and judge only. ${temporary}` };
  const instead = `This card may change: ${scope.allow.join(", ")}. ${temporary} If the card cannot be done within its paths, report status "blocked".`;
  if (!isInside(root, destination.real)) return { why: `${write.path.text} is outside the card's worktree`, instead };
  const path = relative(root, destination.real);
  const { outOfScope } = await import("../rules/plan/scope.ts");
  const why = outOfScope(path, scope);
  if (!why || write.how === "mkdir" || undo.includes(path)) return undefined;
  const mayBeUntracked = write.how !== "stage" && path !== "" && !why.startsWith("belongs");
  if (mayBeUntracked && (await leavesNoTrace(root, path, write.how))) return undefined;
  return { why: `${path || "The worktree's root"} ${why}`, instead };
}

export async function judgeRunWrite(write: Write, policy: RunPolicy): Promise<Denial | undefined> {
  const all = destinations(write);
  if (!all) {
    const form = policy.scope ? "grep -rl old <path> | xargs sed -i s/old/new/" : "git diff > /tmp/output";
    return {
      why: `It cannot be told where ${write.path.text} is`,
      instead: `Write the path out, or the folder that a list of files comes from, as in \`${form}\`.`,
    };
  }
  for (const destination of all) {
    const denial = await judgeDestination(write, destination, policy);
    if (denial) return denial;
  }
  return undefined;
}
