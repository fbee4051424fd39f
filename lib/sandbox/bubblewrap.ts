import { lstatSync } from "node:fs";
import type { Policy } from "./policy.ts";
import { accessTo, layoutOf } from "./policy.ts";

// A policy as bubblewrap's arguments, for Linux.

const MOUNTS = {
  read: (path: string) => ["--ro-bind", path, path],
  write: (path: string) => ["--bind", path, path],
  share: (path: string) => ["--bind", path, path],
  hide: (path: string) => ["--tmpfs", path],
};

/** The child already has a session of its own and no terminal, so `--new-session` would only take it out of forge's reach. */
export function bubblewrapArguments(policy: Policy): string[] {
  const { rules, links } = layoutOf(policy);
  const { source = "", seenAt } = policy.standIn ?? {};
  const mounts = rules.map(({ path, access }) => (path === seenAt ? ["--bind", source, path] : MOUNTS[access](path)));
  const ownTmp = accessTo(rules, "/tmp") === "hide" ? [["--bind", policy.tmp, "/tmp"]] : [];
  const system = [["--dev", "/dev"], ["--proc", "/proc"], ...ownTmp];
  const afterRoot = rules[0]?.path === "/" ? 1 : 0;
  const hidden = rules.filter(({ access }) => access === "hide").map(({ path }) => path);
  const missingLinks = [...links].filter(([at]) => accessTo(rules, at) === "hide" && !isThere(policy, at));
  return [
    // Without --cap-drop, root keeps its capabilities, and could mount everything again.
    ["--unshare-all", "--cap-drop", "ALL"],
    policy.network === "host" ? ["--share-net"] : [],
    policy.outlivesForge ? [] : ["--die-with-parent"],
    ...mounts.toSpliced(afterRoot, 0, ...system),
    ...missingLinks.map(([at, target]) => ["--symlink", target, at]),
    // A write that goes astray has to fail, and not vanish.
    ...[...hidden, ...(afterRoot ? [] : ["/"])].map((path) => ["--remount-ro", path]),
    ["--chdir", policy.cwd, "--"],
  ].flat();
}

/** A link in the private /tmp is still there from the command before. */
const isThere = ({ tmp }: Policy, link: string) =>
  link.startsWith("/tmp/") && lstatSync(tmp + link.slice("/tmp".length), { throwIfNoEntry: false }) !== undefined;
