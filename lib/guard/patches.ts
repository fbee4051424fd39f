// The files that a patch would change.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Arg, pathsOf, staticArg, type Write, writes } from "./actions.ts";
import { type Place, statAt } from "./place.ts";

const LARGEST_PATCH_BYTES = 4 * 1024 * 1024;
const HEADER = /^--- .*\r?\n\+\+\+ .*|^(rename|copy) (from|to) .*/gm;
const PATCHED = /^(?:(?:---|\+\+\+) (?:[^/\s]+\/)?|(?:rename|copy) (?:from|to) )([^\t\r\n]+)/gm;
/** Codex has a format of its own. */
const PATCHED_BY_CODEX = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/** Of a hunk's own lines, only those that look like a header are taken for one. */
export function patchedFiles(patch: string): Arg[] {
  const isOfCodex = PATCHED_BY_CODEX[Symbol.search](patch) >= 0;
  const named = isOfCodex ? patch.matchAll(PATCHED_BY_CODEX) : (patch.match(HEADER) ?? []).join("\n").matchAll(PATCHED);
  const paths = [...named].map(([, path = ""]) => path.trim());
  return paths.filter((path) => path !== "/dev/null").map(staticArg);
}

/**
 * `line` is the whole command line, which holds the patch if that is a here-document. A patch that the line makes in
 * another way cannot be read here, and is left to the scope verifier.
 */
export function patchWrites(args: readonly Arg[], { cwd }: Place, line: string): Write[] {
  const isReadable = (path: string) => {
    const stats = statAt(cwd, path);
    return stats?.isFile() && stats.size <= LARGEST_PATCH_BYTES;
  };
  const redirected = [...line.matchAll(/(?:(?<!<)<|\bcat) *([\w./-]+)/g)].map(([, path = ""]) => path);
  const files = [...args.flatMap((arg) => pathsOf(arg) ?? []), ...redirected].filter(isReadable);
  const patches = [line, ...files.map((file) => readFileSync(resolve(cwd ?? "/", file), "utf8"))];
  return writes(patches.flatMap(patchedFiles), cwd);
}
