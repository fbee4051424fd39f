// What a repository's files say about how it is installed and tested. Nothing of the project's is run.

import { ECOSYSTEMS } from "../../ecosystems/all.ts";
import type { Folder } from "../../ecosystems/ecosystem.ts";
import { gitList } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { which } from "../../os/which.ts";
import { fileReader } from "../../project/file-reader.ts";
import { groupBy, unique } from "../../rules/lists.ts";
import { isDependency, nameOfFile } from "../../rules/plan/manifests.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { withStepsBehind } from "../../rules/plan/steps.ts";
import { type Commands, chooseCommands } from "./choose.ts";
import { readCi } from "./ci-files.ts";
import { openFolders, parentOf } from "./folders.ts";
import { asideFolderOf, type Place } from "./projects.ts";

export interface Found extends Commands {
  /** What stands after `use:` in the config. */
  agent: string;
}

const AGENTS = {
  claude: "claude",
  codex: "codex",
  opencode: "acp, run: opencode acp",
  gemini: "acp, run: gemini --acp --skip-trust",
  copilot: "acp, run: copilot --acp --stdio",
  qwen: "acp, run: qwen --acp",
};

/** From the top down. Of a folder's manifests, the one that its ecosystem lists first stands for it. */
function placesIn(files: readonly string[], folderAt: (path: string) => Folder): Place[] {
  const byName = [...groupBy(files, nameOfFile)];
  const places = ECOSYSTEMS.flatMap((ecosystem): Place[] => {
    const named = (glob: string) => byName.flatMap(([name, paths]) => (matchesAny(name, [glob]) ? paths : []));
    const byFolder = groupBy(Object.keys(ecosystem.manifests ?? {}).flatMap(named), parentOf);
    const found = [...byFolder].map(([path, [manifest]]) => ({ ecosystem, folder: folderAt(path), manifest }));
    // Tests with no manifest at all are looked for in the root.
    const hasOwn = found.some(({ folder }) => !asideFolderOf(folder));
    return hasOwn ? found : [...found, { ecosystem, folder: folderAt("") }];
  });
  return places.toSorted((a, b) => a.folder.above.length - b.folder.above.length);
}

async function findCommands(repo: Repo): Promise<Commands> {
  const listing = await gitList(repo, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const byFolder = groupBy(unique(listing), parentOf);
  const files = [...byFolder].flatMap(([folder, paths]) => (isDependency(folder) ? [] : paths));
  const read = fileReader(repo.root);
  const ci = readCi(files, read);
  const jobs = ci.jobs.map((steps) => steps.map((step) => withStepsBehind(step, read)));
  const stepsByJob = jobs.map((commands) => commands.flat());
  const folderAt = openFolders(repo.root, listing, files, read, stepsByJob);
  const found = await chooseCommands(placesIn(files, folderAt), jobs.flat());
  return { ...found, leftOut: [...found.leftOut, ...ci.unread] };
}

export async function detect(repo: Repo): Promise<Found> {
  const agent = Object.entries(AGENTS).find(([program]) => which(program, repo.root))?.[1] ?? "human";
  return { ...(await findCommands(repo)), agent };
}
