import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readObjects } from "../git/cat-file.ts";
import { git, gitConfig, tryGit } from "../git/git.ts";
import type { FileChange } from "../git/objects.ts";
import { changesBetween, GITLINK } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Edit } from "../git/trees.ts";
import { asEdit, editTree, writeObject } from "../git/trees.ts";
import { peek } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { groupBy } from "../rules/lists.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { Refusal } from "../rules/refusal.ts";
import { withoutSpans } from "../rules/secrets/disguises.ts";
import { lineAt } from "../store/yaml-document.ts";
import { type Find, findInFile } from "./in-file.ts";
import { readSecrets } from "./secrets.ts";

// Secrets that a change would bring into the repository.

export interface Leak {
  change: FileChange;
  /** The file's content, or else its name, if the secret is in that. */
  bytes: Buffer;
  finds: Find[];
  inName?: boolean;
}

/** Git LFS keeps only a pointer in the commit, and pushes the content along with it. */
async function contentOf(repo: Repo, oid: string): Promise<Buffer> {
  const [blob] = await readObjects(repo, [oid]);
  const bytes = blob?.bytes ?? Buffer.alloc(0);
  const pointer = /^version https:\/\/git-lfs\S+\noid sha256:((..)(..)[\da-f]{60})\n/.exec(
    bytes.toString("latin1", 0, 200),
  );
  if (!pointer) return bytes;
  const [, hash = "", first = "", second = ""] = pointer;
  const storage = resolve(repo.common, (await gitConfig(repo, "lfs.storage")) || "lfs");
  return peek(() => readFileSync(join(storage, "objects", first, second, hash))) ?? bytes;
}

/** What the repository has held all along, such as a placeholder in an example file, is nothing that a change gives away. */
async function isCommitted(repo: Repo, commit: string, found: string): Promise<boolean> {
  // All keys of one type begin with the same line, so one file has to hold every line.
  const lines = found.split(/\r?\n/).filter((line) => line.trim() !== "");
  const input = Buffer.from(lines.map((line) => line.trim()).join("\n"), "latin1");
  return (await tryGit(repo, ["grep", "--quiet", "--fixed-strings", "--all-match", "-f", "-", commit], { input })).ok;
}

/** An archive that was only moved or copied is still the one that the repository held. */
async function holdsBlob(repo: Repo, commit: string, oid: string): Promise<boolean> {
  return (await git(repo, ["ls-tree", "-r", "--object-only", commit])).includes(oid);
}

async function newFinds(repo: Repo, start: string, { change, bytes, finds }: Leak): Promise<Find[]> {
  const groups = groupBy(finds, (find) => (find.isPacked ? undefined : bytes.toString("latin1", find.start, find.end)));
  const fresh: Find[][] = [];
  for (const [text, places] of groups) {
    const isOld = text === undefined ? holdsBlob(repo, start, change.oid) : isCommitted(repo, start, text);
    if (!(await isOld)) fresh.push(places);
  }
  return fresh.flat();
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
    const name = Buffer.from(change.path);
    const inName = change.status === "A" ? findInFile(name, secrets, true) : [];
    if (inName.length > 0) leaks.push({ change, bytes: name, finds: inName, inName: true });
    const bytes = await contentOf(repo, change.oid);
    const all = findInFile(bytes, secrets, matchesAny(change.path, config.allow_secrets));
    const finds = await newFinds(repo, start, { change, bytes, finds: all });
    if (finds.length > 0) leaks.push({ change, bytes, finds });
  }
  return leaks;
}

const cleaned = ({ bytes, finds }: Leak) => Buffer.from(withoutSpans(bytes.toString("latin1"), finds), "latin1");

/** `tree`, with the name of each secret that it adds to `start` in that secret's place. For work that has not passed. */
export async function withoutLeaks(repo: Repo, config: Config, start: string, tree: string): Promise<string> {
  const leaks = await leaksIn(repo, config, start, await changesBetween(repo, start, tree));
  const edits = new Map<string, Edit>();
  for (const leak of leaks.filter(({ inName }) => !inName))
    edits.set(leak.change.path, { mode: leak.change.mode, oid: await writeObject(repo, "blob", cleaned(leak)) });
  for (const leak of leaks.filter(({ inName }) => inName)) {
    const { path } = leak.change;
    edits.set(cleaned(leak).toString(), edits.get(path) ?? asEdit(leak.change)[1]).set(path, null);
  }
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
