// Whether a path may be written.

import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { isInside, realPath } from "../os/files.ts";
import { RECORD_FOLDERS } from "../store/layout.ts";
import type { Action } from "./actions.ts";
import type { Denial, RunPolicy } from "./policy.ts";

type Write = Action & { is: "write" };

function destination({ path, cwd, how }: Write): string | undefined {
  if (path.kind !== "static" && path.kind !== "glob") return undefined;
  const full = isAbsolute(path.text) ? path.text : cwd && `${cwd}/${path.text}`;
  // Removing or staging a link concerns the link itself.
  const itself = (how === "remove" || how === "stage") && !path.text.endsWith("/");
  return full && (itself ? join(realPath(dirname(full)), basename(full)) : realPath(full));
}

const DEVICE = /^\/dev\/(null|stdout|stderr|tty|fd\/\d+)$/;
const RECORDS = [...Object.keys(RECORD_FOLDERS), "answers", "hooks", "config\\.ya?ml"].join("|");
const OFF_LIMITS = new RegExp(
  `(^|/)(\\.forge(/?$|/(${RECORDS})(/|$)|/[^/]*[*?[])|\\.git(/|$)|\\.claude/settings[^/]*$|\\.codex/(hooks\\.json|config\\.toml)$|\\.husky/(pre-push|post-merge)$)`,
  "i",
);

/** A person's own agent may write anywhere but to what keeps it in check. */
export function judgePersonalWrite(write: Write): Denial | undefined {
  if (
    write.how === "stage" ||
    write.how === "mkdir" ||
    !OFF_LIMITS.test(destination(write) ?? write.path.text.replaceAll('"', ""))
  )
    return undefined;
  return {
    why: `${write.path.text} holds forge's records or settings, or git's`,
    instead: "Cards and waves may be edited. For the rest, tell the person what to change.",
  };
}

export async function judgeRunWrite(
  write: Write,
  { root, scratch, scope, undo }: RunPolicy,
): Promise<Denial | undefined> {
  if (DEVICE.test(write.path.text)) return undefined;
  const real = destination(write);
  if (!real)
    return {
      why: `It cannot be told where ${write.path.text} is`,
      instead: `Write the path out. Temporary files go in ${scratch}.`,
    };
  if (isInside(scratch, real)) return undefined;
  if (!scope)
    return { why: "This role cannot write", instead: `Read and judge only. Temporary files go in ${scratch}.` };
  const instead = `This card may change: ${scope.allow.join(", ")}. Temporary files go in ${scratch}. If the card cannot be done within its paths, report status "blocked".`;
  if (!isInside(root, real)) return { why: `${write.path.text} is outside the card's worktree`, instead };
  const path = relative(root, real);
  const { outOfScope } = await import("../rules/plan/scope.ts");
  const why = outOfScope(path, scope);
  if (!why || write.how === "mkdir" || undo.includes(path)) return undefined;
  if (write.how !== "stage" && path !== "" && !why.startsWith("belongs")) {
    // Neither an ignored file nor the removal of an untracked one can reach the commit.
    const { tryGit } = await import("../git/git.ts");
    const question =
      write.how === "remove" ? ["ls-files", "--error-unmatch", "--", path] : ["check-ignore", "--quiet", "--", path];
    if ((await tryGit({ root }, question, { hooks: true })).status === (write.how === "remove" ? 1 : 0))
      return undefined;
  }
  return { why: `${path || "The worktree's root"} ${why}`, instead };
}
