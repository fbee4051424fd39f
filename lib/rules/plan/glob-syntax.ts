import { LIMITS } from "../limits.ts";

/** One spelling for `./src`, `/src`, `src/` and `src\`. A backslash before a bracket stays an escape. */
export function normalGlob(typed: string): string {
  const glob = typed
    .trim()
    .normalize("NFC")
    .replace(/\\(?![[\]()])/g, "/")
    .replace(/\/{2,}/g, "/")
    .replace(/^(\.?\/)+/, "");
  if (glob === "" || glob === ".") return "**";
  return glob.replace(/\*\/$/, "*/**").replace(/\/$/, "");
}

export function globFault(glob: string): { problem: string; cure: string } | undefined {
  const simpler = "Write it as several simpler patterns.";
  if (glob.length > LIMITS.globLength)
    return { problem: `A path pattern is longer than ${LIMITS.globLength} characters.`, cure: simpler };
  if (glob.startsWith("!")) return { problem: `"${glob}" is negated.`, cure: "List exceptions under forbid." };
  if (/^(~\/|[a-z]:\/)|(^|\/)\.\.(\/|$)/i.test(glob)) {
    return { problem: `"${glob}" leaves the repository.`, cure: "Give the path from the repository's root." };
  }
  if (/[*+@!?]\(|\{[^}]*\.\.[^}]*\}/.test(glob)) {
    return { problem: `"${glob}" uses an extended glob or a range.`, cure: "Use *, **, ?, [abc] and {a,b}." };
  }
  if (!glob.includes("{") && /,\s|,.*[/*]|[/*].*,\S+\.\w+$/.test(glob)) {
    return { problem: `"${glob}" looks like several paths in one.`, cure: `Write a list: [${glob}]` };
  }
  const stars = glob.match(/\*+/g)?.length ?? 0;
  const inOneName = glob.split("/").some((name) => (name.match(/\*+/g)?.length ?? 0) > 4);
  if (stars > LIMITS.globStars || inOneName) return { problem: `"${glob}" has too many wildcards.`, cure: simpler };
  const alternatives = glob
    .split("{")
    .slice(1)
    .reduce((product, group) => product * group.split(",").length, 1);
  if (alternatives > LIMITS.globAlternatives) {
    return { problem: `"${glob}" expands to more than ${LIMITS.globAlternatives} patterns.`, cure: simpler };
  }
  return undefined;
}
