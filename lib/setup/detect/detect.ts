// What a repository's files say about how it is installed and tested. Nothing of the project's is run.

import { ECOSYSTEMS } from "../../ecosystems/all.ts";
import type { Ecosystem, Folder } from "../../ecosystems/ecosystem.ts";
import { gitList } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { which } from "../../os/which.ts";
import { fileReader } from "../../project/file-reader.ts";
import { groupBy, unique } from "../../rules/lists.ts";
import { isDependency, nameOfFile } from "../../rules/plan/manifests.ts";
import { matchesAny } from "../../rules/plan/scope.ts";
import { withStepsBehind } from "../../rules/plan/steps.ts";
import { type Candidate, type Commands, chooseCommands } from "./choose.ts";
import { readCiJobs } from "./ci-files.ts";
import { openFolders, parentOf } from "./folders.ts";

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

const waysOf = async (ecosystem: Ecosystem, folder: Folder) => (await ecosystem.ways?.(folder)) ?? [];

/** From the top down. Of a folder's manifests, the one that its ecosystem lists first stands for it. */
function candidatesIn(files: readonly string[], folderAt: (path: string) => Folder): Candidate[] {
  const byName = [...groupBy(files, nameOfFile)];
  const candidates = ECOSYSTEMS.flatMap((ecosystem) => {
    const manifests = Object.keys(ecosystem.manifests ?? {}).flatMap((glob) =>
      byName.flatMap(([name, paths]) => (matchesAny(name, [glob]) ? paths : [])),
    );
    return [...groupBy(manifests, parentOf)].map(([path, [manifest = ""]]) => {
      const folder = folderAt(path);
      return { ecosystem, folder, manifest, ways: () => waysOf(ecosystem, folder) };
    });
  });
  return candidates.toSorted((a, b) => a.folder.above.length - b.folder.above.length);
}

/** Some projects have tests and no manifest at all. */
async function candidatesWithoutManifest(folder: Folder): Promise<Candidate[]> {
  const all = ECOSYSTEMS.map(async (ecosystem) => {
    const ways = (await waysOf(ecosystem, folder).catch(() => [])).filter(({ test }) => test);
    return ways.length > 0 ? { ecosystem, folder, manifest: ".", ways: async () => ways } : [];
  });
  return (await Promise.all(all)).flat();
}

async function findCommands(repo: Repo): Promise<Commands> {
  const listing = await gitList(repo, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const folders = groupBy(unique(listing), parentOf);
  const files = [...folders].flatMap(([folder, paths]) => (isDependency(folder) ? [] : paths));
  const read = fileReader(repo.root);
  const jobs = readCiJobs(files, read).map(({ file, steps }) =>
    steps.map((step) => ({ file, steps: withStepsBehind(step, read) })),
  );
  const folderAt = openFolders(
    repo.root,
    listing,
    files,
    read,
    jobs.map((job) => job.flatMap(({ steps }) => steps)),
  );
  const candidates = candidatesIn(files, folderAt);
  const found = await chooseCommands(candidates, jobs.flat());
  if (found.test.length > 0) return found;
  const isNew = ({ ecosystem }: Candidate) =>
    !candidates.some((one) => one.ecosystem === ecosystem && one.folder.path === "");
  return chooseCommands([...(await candidatesWithoutManifest(folderAt(""))).filter(isNew), ...candidates], jobs.flat());
}

export async function detect(repo: Repo): Promise<Found> {
  const agent = Object.entries(AGENTS).find(([program]) => which(program, repo.root))?.[1] ?? "human";
  return { ...(await findCommands(repo)), agent };
}
