// Which paths a card may change, and whether two cards could change the same one.
import micromatch from "micromatch";

export interface Scope {
  allow: readonly string[];
  forbid: readonly string[];
  protect: readonly string[];
}

const WILD = /[*?[]/;

interface Pattern {
  names: string[];
  matches(path: string): boolean;
}
const compiled = new Map<string, Pattern[]>();

/** Parentheses are folder names in web frameworks, never groups. */
const matcher = (glob: string) =>
  micromatch.matcher(glob.replace(/(?<!\\)[()]/g, "\\$&"), { dot: true, noext: true, nonegate: true });

function compile(glob: string): Pattern[] {
  let patterns = compiled.get(glob);
  if (patterns) return patterns;
  const alternatives = glob.includes("{") ? micromatch.braces(glob, { expand: true, keepEscaping: true }) : [glob];
  patterns = alternatives.map((one) => {
    const names = one.split("/");
    const globs = /[*?]/.test(names.at(-1) ?? "") ? [one] : [one, `${one}/**`];
    const tests = WILD.test(one) ? globs.map(matcher) : [];
    return { names, matches: (path) => path === one || path.startsWith(`${one}/`) || tests.some((test) => test(path)) };
  });
  compiled.set(glob, patterns);
  return patterns;
}

export function matchesAny(path: string, globs: readonly string[]): boolean {
  const normal = path.normalize("NFC");
  return globs.some((glob) => compile(glob).some((pattern) => pattern.matches(normal)));
}

/** Why the path is out of scope, or nothing if it is inside. */
export function outOfScope(path: string, scope: Scope): string | undefined {
  if (/^\.(forge|git)(\/|$)/i.test(path)) return "belongs to forge or git";
  if (matchesAny(path, scope.protect)) return "is protected";
  if (matchesAny(path, scope.forbid)) return "is forbidden to this card";
  return matchesAny(path, scope.allow) ? undefined : "is not among the card's allowed paths";
}

/** Whether all that an entry of `allow` can match is closed, and not only some of it. */
export function isClosed(entry: string, closed: Omit<Scope, "allow">): boolean {
  const mayBeAFolder = !/[*?]|.\.\w+$/.test(entry);
  const samples = [entry, mayBeAFolder ? `${entry}/x` : entry.replace("**", "x/y")];
  return samples.every((path) => outOfScope(path, { ...closed, allow: ["**"] }) !== undefined);
}

export const PROTECT_CURE =
  "Make that change yourself, or take the path off protect in .forge/config.yaml, which is [.github/**] unless it is set.";

export function scopeViolations(paths: readonly string[], scope: Scope): { path: string; text: string }[] {
  return paths.flatMap((path) => {
    const why = outOfScope(path, scope);
    return why ? [{ path, text: `${path} ${why}` }] : [];
  });
}

function namesMeet(a: string, b: string): boolean {
  if (a === b) return true;
  if (!WILD.test(a)) return WILD.test(b) && matchesAny(a, [b]);
  if (!WILD.test(b)) return matchesAny(b, [a]);
  const [startA = "", startB = ""] = [a, b].map((name) => name.split(/[*?[\\]/)[0]);
  const [endA = "", endB = ""] = [a, b].map((name) => name.split(/[*?\]]/).at(-1));
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** A last name without an extension or a wildcard can be a folder. */
const withContents = (names: string[]) => (/[*?]|.\.\w+$/.test(names.at(-1) ?? "") ? names : [...names, "**"]);

function pathsMeet(a: string[], b: string[]): boolean {
  const deadEnds = new Set<number>();
  const meet = (i: number, j: number): boolean => {
    const [x, y] = [a[i], b[j]];
    if (x === undefined && y === undefined) return true;
    const key = i * (b.length + 1) + j;
    if (deadEnds.has(key)) return false;
    deadEnds.add(key);
    if (x === "**" || y === "**") return (x !== undefined && meet(i + 1, j)) || (y !== undefined && meet(i, j + 1));
    return x !== undefined && y !== undefined && namesMeet(x, y) && meet(i + 1, j + 1);
  };
  return meet(0, 0);
}

/** Whether some path, existing or not, could match both lists. In doubt it says yes: that only costs parallelism. */
export function canOverlap(a: readonly string[], b: readonly string[]): boolean {
  const others = b.flatMap(compile);
  return a
    .flatMap(compile)
    .some((x) =>
      others.some(
        (y) =>
          x.matches(y.names.join("/")) ||
          y.matches(x.names.join("/")) ||
          pathsMeet(withContents(x.names), withContents(y.names)),
      ),
    );
}
