import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { anyEcosystem, ofAllEcosystems } from "../ecosystems/all.ts";
import { isInside, peek, realPath } from "../os/files.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { IS_MAC } from "./policy.ts";

// The private home. It is empty but for links: to this project's download caches, and to those paths of the real home
// that a child may be shown. A link to one that this child is not shown leads nowhere.

export const DOWNLOAD_CACHES = [...ofAllEcosystems("caches"), ...(IS_MAC ? ofAllEcosystems("macCaches") : [])];

const MOVES_THE_HOME = /^(XDG_(\w+_HOME|RUNTIME_DIR)|TMP|TEMP|CLAUDE_CONFIG_DIR|CODEX_HOME)$/i;

/** Whether the variable would send a tool past the private home, to a folder that it cannot write. */
export const movesTheHome = (name: string): boolean => MOVES_THE_HOME.test(name) || anyEcosystem("movesTheHome", name);

export const claudeFolder = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"));
export const codexFolder = (): string => resolve(process.env.CODEX_HOME || join(homedir(), ".codex"));

/** They hold refresh tokens, so they stay hidden inside any folder that is shown. */
export const loginFolders = (): string[] => [claudeFolder(), codexFolder()];

/** `[its place in the private home, what it leads to]` */
export type HomeLink = readonly [name: string, target: string];

/** The paths that lie in the real home get the same place in the private one, so that `~/…` finds them. */
export const sameInHome = (paths: readonly string[]): HomeLink[] =>
  paths.filter((path) => isInside(homedir(), path)).map((path) => [relative(homedir(), path), path]);

function addLink(home: string, [name, target]: HomeLink): void {
  const link = join(home, name);
  const present = lstatSync(link, { throwIfNoEntry: false });
  // Nothing is ever written through an earlier link, which leads out of the private home.
  if (realPath(dirname(link)) !== dirname(link)) return;
  if (present?.isDirectory()) {
    for (const inner of peek(() => readdirSync(target)) ?? []) addLink(home, [join(name, inner), join(target, inner)]);
  } else if (!present) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
}

/** Of two links for one place, the first counts. */
export function furnishHome(home: string, links: readonly HomeLink[]): void {
  const mark = join(home, `.forge-${digest(links)}`);
  if (existsSync(mark)) return;
  mkdirSync(home, { recursive: true });
  for (const link of links) addLink(home, link);
  writeFileSync(mark, "");
}
