import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { peek } from "../os/files.ts";
import type { Policy } from "./policy.ts";
import { IS_MAC } from "./policy.ts";

// Temporary files. On Linux a child has a /tmp of its own. Seatbelt cannot put one folder in another's place, and many
// of a Mac's tools ignore TMPDIR, so there the machine's temporary folders are shared.

const uid = () => process.getuid?.() ?? 0;

/** Holds each worktree's TMPDIR. Tools put sockets there, whose paths must be short, and a Mac's own TMPDIR is not. */
export const scratchHome = (): string =>
  IS_MAC ? join(realpathSync("/tmp"), `forge-${uid()}`) : realpathSync(tmpdir());

let userFolder: string[] | undefined;

export function temporaryFolders(): Pick<Policy, "share" | "hide"> {
  if (!IS_MAC) return { share: [], hide: [] };
  // mktemp and Xcode's shims ask the system for this folder.
  const ask = () => execFileSync("getconf", ["DARWIN_USER_TEMP_DIR"], { encoding: "utf8", stdio: "pipe" }).trim();
  userFolder ??= [peek(ask) || tmpdir()];
  // Only what exists can be hidden, and the person may start Claude Code later.
  const claudes = `/tmp/claude-${uid()}`;
  peek(() => mkdirSync(claudes, { mode: 0o700 }));
  return { share: ["/tmp", "/var/tmp", ...userFolder], hide: [scratchHome(), claudes] };
}

/** zsh puts its here-documents by TMPPREFIX. Chromium and clang would ask the system for a folder. */
export const temporaryVariables = (scratch: string): Record<string, string> => ({
  TMPDIR: scratch,
  ...(IS_MAC && {
    TMPPREFIX: join(scratch, "zsh"),
    MAC_CHROMIUM_TMPDIR: scratch,
    CLANG_MODULE_CACHE_PATH: join(scratch, "clang"),
  }),
});
