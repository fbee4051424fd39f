import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isInside, peek } from "../os/files.ts";
import { LIMITS } from "../rules/limits.ts";
import type { ReadFile } from "../rules/plan/steps.ts";

/** Reads the project's own manifests and scripts, each once, whichever editor has saved them. */
export function fileReader(root: string): ReadFile {
  const known = new Map<string, string>();
  function read(file: string): string {
    const stats = isInside(root, file) ? peek(() => statSync(file)) : undefined;
    if (!stats?.isFile() || stats.size > LIMITS.recordBytes) return "";
    return new TextDecoder().decode(peek(() => readFileSync(file))).replace(/\r\n?/g, "\n");
  }
  return (path) => {
    const text = known.get(path) ?? read(resolve(root, path));
    known.set(path, text);
    return text;
  };
}
