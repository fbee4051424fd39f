import { join } from "node:path";
import { isPackageVariable } from "../ecosystems/all.ts";
import { gitList } from "../git/git.ts";
import { changesBetween, codeChanges } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { readJson, writeWhole } from "../os/files.ts";
import { removeFolders } from "../os/remove.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { argvFor } from "../rules/plan/commands.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { isDependency, isLockFile, isManifest } from "../rules/plan/manifests.ts";
import { listed, valuesNamedIn } from "../rules/text.ts";
import { rejoinPoolsCaches } from "./caches.ts";
import type { CommandRunner } from "./command-runner.ts";
import { asCheck, runIn } from "./commands.ts";
import { copyInto, readCopies } from "./copy.ts";
import type { Inventory } from "./inventory.ts";
import { compareWith, takeInventory } from "./inventory.ts";
import { clearOutside, keepOutside, restoreOutside } from "./outside.ts";
import { noteDuration } from "./passes.ts";
import { lastDisagreement } from "./pool.ts";
import { slotOf } from "./slots.ts";
import { forgetLeftovers, noteLeftovers, placeOf, restoreTracked, treeWithEdits } from "./snapshot.ts";

// Making a worktree hold its tree, what `copy` and `setup` make for that tree, and nothing else. When `setup` has to run
// again is a guess. A wrong one only delays the news of a failure, since the clean room always runs it.

interface Installation {
  key: string;
  /** The tree that `setup` ran on. */
  tree: string;
  /** It made more than dependencies, and so may have read any file. */
  builds: boolean;
  files: Inventory;
  outside: Inventory[];
  asSetUp?: string;
}

export interface SetUp {
  failed?: Check;
  /** The untracked files that had to go. */
  removed: string[];
  /** In a clean room, the tree with the tracked files as `setup` had rewritten them, before they were put back. */
  asSetUp?: string;
}

const installationFile = (worktree: Worktree) => join(boxOf(worktree), "installation.json");

/** All that `setup` depends on, outside the tree. */
async function keyOf(
  { repo, config, isolation, variables, secrets }: CommandRunner,
  worktree: Worktree,
): Promise<string> {
  const FORGE_SLOT = String(slotOf(repo, config, worktree));
  const used = valuesNamedIn(config.setup ?? "", { ...process.env, ...variables, FORGE_SLOT });
  const { stamp } = await readCopies(repo, config);
  // The private home has a copy of each settings file, which has to go when the person's own has.
  const sandbox = isolation.is === "sandbox" && [config.sandbox, secrets.settings.map(({ name }) => name)];
  return digest([config.setup, used, stamp, sandbox, process.version, lastDisagreement(repo)?.code]);
}

/** A folder with nothing tracked in it is one entry. */
async function untrackedEntries(repo: Repo, worktree: Worktree): Promise<string[]> {
  const entries = await gitList(placeOf(repo, worktree), ["ls-files", "-z", "--others", "--directory"]);
  return entries.map((path) => path.replace(/\/$/, ""));
}

async function stillFits({ repo, config }: CommandRunner, known: Installation, tree: string): Promise<boolean> {
  if (!config.setup && config.copy.length === 0) return true;
  const mayReadAnything =
    known.builds || (config.setup !== undefined && lastDisagreement(repo)?.setup === config.setup);
  // git may have pruned the earlier tree since.
  const changes = await changesBetween(repo, known.tree, tree).catch(() => undefined);
  return changes !== undefined && !codeChanges(changes).some(({ path }) => mayReadAnything || isManifest(path));
}

async function install(
  runner: CommandRunner,
  worktree: Worktree,
  tree: string,
  key: string,
): Promise<Omit<SetUp, "removed">> {
  const { repo, config } = runner;
  const { setup } = config;
  const { paths: copied } = await readCopies(repo, config);
  copyInto(repo, worktree, copied);
  forgetLeftovers(repo, worktree);
  const grant = { name: "setup", as: "setup", maySee: isPackageVariable } as const;
  const result = setup ? await runIn(runner, worktree, argvFor(setup), grant) : undefined;
  if (setup && result?.ok) noteDuration(repo, setup, result.ms);
  const asSetUp =
    result?.ok && worktree.isClean ? await treeWithEdits(repo, worktree, tree, (path) => !isLockFile(path)) : undefined;
  // The checks are to judge the tree as it is, and not as `setup` would like it.
  const { changed } = result ? await restoreTracked(repo, worktree) : { changed: [] };
  await noteLeftovers(repo, worktree, copied);
  if (result && !result.ok) return { failed: asCheck(setup ?? "", result) };

  const files = takeInventory(worktree.root, result || copied.length > 0 ? await untrackedEntries(repo, worktree) : []);
  const isCopied = new Set(copied);
  const builds = Object.entries(files).some(
    ([path, signature]) => signature !== "" && !isDependency(path) && !isCopied.has(path),
  );
  const edited = changed.filter((path) => !isLockFile(path));
  if (builds && edited.length > 0) {
    const output = `error: setup changed ${listed(edited)}, and built from that. Make that change part of the code.`;
    return { failed: { command: setup ?? "", ok: false, flaky: false, output } };
  }
  const outside = await keepOutside(runner, worktree);
  const installation: Installation | undefined = outside && { key, tree, builds, files, outside, asSetUp };
  if (installation) writeWhole(installationFile(worktree), JSON.stringify(installation));
  return { asSetUp };
}

/** The worktree's index has to hold `tree`. */
export async function setUp(runner: CommandRunner, worktree: Worktree, tree: string): Promise<SetUp> {
  const { root } = worktree;
  const [key, entries] = await Promise.all([keyOf(runner, worktree), untrackedEntries(runner.repo, worktree)]);
  const known = readJson<Installation>(installationFile(worktree));
  const { added: removed, isIntact } = compareWith(known?.files ?? {}, root, entries);
  const inRoot = (paths: readonly string[]) => paths.map((path) => join(root, path));

  if (known?.key === key && isIntact && (await stillFits(runner, known, tree))) {
    await removeFolders(...inRoot(removed));
    await restoreOutside(worktree, known.outside);
    return { removed, asSetUp: known.asSetUp };
  }
  await removeFolders(installationFile(worktree), ...inRoot(entries));
  await clearOutside(worktree);
  await rejoinPoolsCaches(worktree);
  return { removed, ...(await install(runner, worktree, tree, key)) };
}
