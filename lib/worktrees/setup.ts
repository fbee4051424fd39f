import { join } from "node:path";
import { isPackageVariable } from "../ecosystems/all.ts";
import { gitList } from "../git/git.ts";
import { changesBetween, codeChanges } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { namesIn, readJson, writeWhole } from "../os/files.ts";
import { removeFolders } from "../os/remove.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { boxOf } from "../project/worktree-notes.ts";
import type { Check } from "../rules/generated/formats.ts";
import { argvFor } from "../rules/plan/commands.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { isDependency, isLockFile } from "../rules/plan/manifests.ts";
import { listed, valuesNamedIn } from "../rules/text.ts";
import type { CommandRunner } from "./command-runner.ts";
import { asCheck, runIn } from "./commands.ts";
import { copyInto, readCopies } from "./copy.ts";
import { quartersOf } from "./grant.ts";
import type { Inventory } from "./inventory.ts";
import { compareWith, takeInventory } from "./inventory.ts";
import { isSetupInput, pathsNamedBy } from "./setup-inputs.ts";
import { slotOf } from "./slots.ts";
import { forgetLeftovers, noteLeftovers, placeOf, restoreTracked } from "./snapshot.ts";

// Making a worktree hold its tree, what `copy` and `setup` make for that tree, and nothing else. `setup` runs only when
// its inputs have changed, or what it made has been touched.

interface Installation {
  key: string;
  /** The tree that `setup` ran on, and the paths of it that `setup` may have read. */
  tree: string;
  inputs: string[];
  files: Inventory;
  quarters: Inventory;
}

const installationFile = (worktree: Worktree) => join(boxOf(worktree), "installed.json");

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
  return digest([config.setup, used, stamp, sandbox, process.version]);
}

/** A folder with nothing tracked in it is one entry. */
async function untrackedEntries(repo: Repo, worktree: Worktree): Promise<string[]> {
  const entries = await gitList(placeOf(repo, worktree), ["ls-files", "-z", "--others", "--directory"]);
  return entries.map((path) => path.replace(/\/$/, ""));
}

async function hasSameInputs(repo: Repo, { tree: before, inputs }: Installation, tree: string): Promise<boolean> {
  // git may have pruned the earlier tree since.
  const changes = await changesBetween(repo, before, tree).catch(() => undefined);
  return changes !== undefined && !codeChanges(changes).some(({ path }) => isSetupInput(path, inputs));
}

async function install(
  runner: CommandRunner,
  worktree: Worktree,
  tree: string,
  key: string,
): Promise<Check | undefined> {
  const { repo, config } = runner;
  const { setup } = config;
  const { paths: copied } = await readCopies(repo, config);
  copyInto(repo, worktree, copied);
  forgetLeftovers(repo, worktree);
  const grant = { name: "setup", as: "setup", maySee: isPackageVariable } as const;
  const result = setup ? await runIn(runner, worktree, argvFor(setup), grant) : undefined;
  // The checks are to judge the tree as it is, and not as `setup` would like it.
  const { changed } = result ? await restoreTracked(repo, worktree) : { changed: [] };
  await noteLeftovers(repo, worktree, copied);
  if (result && !result.ok) return asCheck(setup ?? "", result);

  const files = takeInventory(worktree.root, result || copied.length > 0 ? await untrackedEntries(repo, worktree) : []);
  const isCopied = new Set(copied);
  const builds = Object.entries(files).some(
    ([path, signature]) => signature !== "" && !isDependency(path) && !isCopied.has(path),
  );
  const edited = changed.filter((path) => !isLockFile(path));
  if (builds && edited.length > 0) {
    const output = `error: setup changed ${listed(edited)}, and built from that. Make that change part of the code.`;
    return { command: setup ?? "", ok: false, flaky: false, output };
  }
  const inputs = builds ? ["."] : await pathsNamedBy(repo, setup ?? "", tree);
  const quarters = quartersOf(worktree, "setup");
  const installation: Installation = { key, tree, inputs, files, quarters: takeInventory(quarters, namesIn(quarters)) };
  writeWhole(installationFile(worktree), JSON.stringify(installation));
  return undefined;
}

/** The worktree's index has to hold `tree`. Returns the failure of `setup`, and the untracked files that had to go. */
export async function setUp(
  runner: CommandRunner,
  worktree: Worktree,
  tree: string,
): Promise<{ failed?: Check; removed: string[] }> {
  const { repo, config } = runner;
  const { root } = worktree;
  const quarters = quartersOf(worktree, "setup");
  const [key, entries] = await Promise.all([keyOf(runner, worktree), untrackedEntries(repo, worktree)]);
  const known = readJson<Installation>(installationFile(worktree));
  const { added: removed, isIntact } = compareWith(known?.files ?? {}, root, entries);
  const inRoot = (paths: readonly string[]) => paths.map((path) => join(root, path));

  const installsNothing = !config.setup && config.copy.length === 0;
  if (known?.key === key && isIntact && (installsNothing || (await hasSameInputs(repo, known, tree)))) {
    const { added } = compareWith(known.quarters, quarters, namesIn(quarters));
    await removeFolders(...inRoot(removed), ...added.map((path) => join(quarters, path)), worktree.scratch);
    return { removed };
  }
  await removeFolders(installationFile(worktree), ...inRoot(entries), quarters, worktree.scratch);
  return { removed, failed: await install(runner, worktree, tree, key) };
}
