import { readObjects } from "../git/cat-file.ts";
import { tryGit } from "../git/git.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween, GITLINK } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { editTree, writeObject } from "../git/trees.ts";
import type { Config } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { groupBy } from "../rules/lists.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import type { Span } from "../rules/secrets/disguises.ts";
import { withoutSpans } from "../rules/secrets/disguises.ts";
import { readSecrets } from "./secrets.ts";

// Secrets that a change would bring into the repository.

export interface Leak {
  change: FileChange;
  /** The file's content, one character to a byte. */
  text: string;
  spans: Span[];
}

/** What the repository has held all along, such as a placeholder in an example file, is nothing that a change gives away. */
async function isCommitted(repo: Repo, commit: string, found: string): Promise<boolean> {
  const longestLine = found.split("\n").reduce((longest, line) => (line.length > longest.length ? line : longest));
  const input = Buffer.from(longestLine, "latin1");
  return (await tryGit(repo, ["grep", "--quiet", "--fixed-strings", "-f", "-", commit], { input })).ok;
}

/** `allow_secrets` lets a path hold made-up tokens, and never this machine's real ones. */
export async function leaksIn(
  repo: Repo,
  config: Config,
  start: string,
  changes: readonly FileChange[],
): Promise<Leak[]> {
  const secrets = await readSecrets(repo, config);
  const leaks: Leak[] = [];
  for (const change of changes.filter(({ status, mode }) => status !== "D" && mode !== GITLINK)) {
    const [blob] = await readObjects(repo, [change.oid]);
    const text = blob?.bytes.toString("latin1", 0, LIMITS.scannedFileBytes) ?? "";
    const patterns = matchesAny(change.path, config.allow_secrets) ? [] : secrets.findPatterns(text);
    const found = groupBy([...secrets.findKnown(text), ...patterns], ({ start: from, end }) => text.slice(from, end));
    const spans: Span[] = [];
    for (const [value, places] of found) if (!(await isCommitted(repo, start, value))) spans.push(...places);
    if (spans.length > 0) leaks.push({ change, text: blob?.bytes.toString("latin1") ?? "", spans });
  }
  return leaks;
}

/** `tree`, with the name of each secret that it adds to `start` in that secret's place. For work that has not passed. */
export async function withoutLeaks(repo: Repo, config: Config, start: string, tree: string): Promise<string> {
  const leaks = await leaksIn(repo, config, start, await changesBetween(repo, start, tree));
  const edits: [string, Edit][] = [];
  for (const { change, text, spans } of leaks) {
    const oid = await writeObject(repo, "blob", Buffer.from(withoutSpans(text, spans), "latin1"));
    edits.push([change.path, { mode: change.mode, oid }]);
  }
  return edits.length > 0 ? editTree(repo, tree, edits) : tree;
}
