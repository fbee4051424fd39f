import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readObjects } from "../git/cat-file.ts";
import { tryGit } from "../git/git.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween, GITLINK } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { asEdit, editTree, writeObject } from "../git/trees.ts";
import { peek } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { groupBy } from "../rules/lists.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Span } from "../rules/secrets/disguises.ts";
import { withoutSpans } from "../rules/secrets/disguises.ts";
import { lineAt } from "../store/yaml-document.ts";
import { readSecrets } from "./secrets.ts";

// Secrets that a change would bring into the repository.

export interface Leak {
  change: FileChange;
  /** The file's content, one character to a byte. */
  text: string;
  spans: Span[];
  /** The secret is in the file's name. */
  inName?: boolean;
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
    const inName = change.status === "A" ? secrets.findKnown(change.path) : [];
    if (inName.length > 0) leaks.push({ change, text: change.path, spans: inName, inName: true });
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
  const edits = new Map<string, Edit>();
  for (const { change, text, spans } of leaks.filter(({ inName }) => !inName)) {
    const oid = await writeObject(repo, "blob", Buffer.from(withoutSpans(text, spans), "latin1"));
    edits.set(change.path, { mode: change.mode, oid });
  }
  for (const { change, spans } of leaks.filter(({ inName }) => inName))
    edits.set(withoutSpans(change.path, spans), edits.get(change.path) ?? asEdit(change)[1]).set(change.path, null);
  return edits.size > 0 ? editTree(repo, tree, edits) : tree;
}

/** A person's files are never rewritten, so forge refuses to commit one that holds a secret of this machine. */
export async function refuseLeaksInPlan(
  repo: Repo,
  config: Config,
  base: string,
  paths: readonly string[],
): Promise<void> {
  const { findKnown } = await readSecrets(repo, config);
  for (const file of paths) {
    const text = peek(() => readFileSync(join(repo.root, file), "latin1")) ?? "";
    for (const { start, end, name } of findKnown(text)) {
      if (await isCommitted(repo, base, text.slice(start, end))) continue;
      const cure = "Take it out. A command can name the variable instead, once that is listed under sandbox.env.";
      throw new Refusal({
        file,
        line: lineAt(text, start),
        problem: `It holds the value of ${name}, and would be committed.`,
        cure,
      });
    }
  }
}
