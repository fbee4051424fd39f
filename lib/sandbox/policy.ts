import { existsSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../os/files.ts";

// What a child may reach, as plain data. bubblewrap.ts and seatbelt.ts each turn it into a command line.

export const IS_MAC = process.platform === "darwin";

export interface Policy {
  cwd: string;
  /** Whatever is in none of these is absent. The longest path that holds a file decides. */
  read: readonly string[];
  write: readonly string[];
  /** The machine's temporary folders, where there can be no private ones. Their files are open, and their sockets are not. */
  share: readonly string[];
  /** Absent even inside a folder that is not. */
  hide: readonly string[];
  /** The folder that stands in for /tmp. */
  tmp: string;
  /** A folder that is shown in the place of one of `write`. Only Linux can do that. */
  standIn?: { source: string; seenAt: string };
  /** With a network of its own it reaches only loopback, where network/ opens the ways out. */
  network: "host" | "own";
  /** An agent survives a crash of forge, and is taken over. A command does not. */
  outlivesForge: boolean;
}

export type Access = "read" | "write" | "share" | "hide";

export interface Rule {
  path: string;
  access: Access;
}

export interface Layout {
  /** Real paths, each after those that hold it, and none that would change nothing. */
  rules: Rule[];
  /** The symbolic links on the way to them, by where they are. */
  links: Map<string, string>;
}

const holds = (folder: string, path: string) => path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);

export const accessTo = (rules: readonly Rule[], path: string): Access =>
  rules.findLast((rule) => holds(rule.path, path))?.access ?? "hide";

const MOST_LINKS = 40;

/** The real path, or nothing if there is none. Notes each link that it passes. */
function follow(path: string, links: Map<string, string>, hops = 0): string | undefined {
  const real = realPath(path);
  if (!existsSync(real)) return undefined;
  if (real === path || hops > MOST_LINKS) return real;
  const here = join(follow(dirname(path), links, hops) ?? "/", basename(path));
  if (here === real) return real;
  links.set(here, readlinkSync(here));
  return follow(resolve(dirname(here), readlinkSync(here)), links, hops + 1);
}

export function layoutOf(policy: Policy): Layout {
  const links = new Map<string, string>();
  const asked = new Map<string, Access>([["/tmp", "hide"]]);
  // For one and the same path, the later word counts.
  for (const access of ["share", "hide", "read", "write"] as const) {
    for (const path of policy[access]) {
      const real = follow(path, access === "hide" ? new Map() : links);
      if (real) asked.set(real, access);
    }
  }
  const rules: Rule[] = [];
  for (const [path, access] of [...asked].sort(([a], [b]) => a.length - b.length)) {
    // The private /tmp is writable, so a path in it has to be hidden outright for a write there to fail.
    const isInTmp = path.startsWith("/tmp/") && !rules.some((rule) => holds(rule.path, path));
    if (accessTo(rules, path) !== access || isInTmp) rules.push({ path, access });
  }
  return { rules, links };
}
