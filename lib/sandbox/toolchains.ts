import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { anyEcosystem, ECOSYSTEMS, ofAllEcosystems } from "../ecosystems/all.ts";
import { isInside, peek, realPath } from "../os/files.ts";
import { SYSTEM_FOLDERS } from "./isolation.ts";

// Finding the programs that a person's shell finds, wherever they are installed, so that the sandbox can show them.

/** Whether the variable names a toolchain, or a certificate that one needs to fetch packages. */
const namesATool = (name: string) =>
  /CERT(S|_FILE|_DIR)?$|CA_?(BUNDLE|INFO)$/.test(name) || anyEcosystem("toolVariables", name);

const HOME_TOOLS = [".local/lib", ...ofAllEcosystems("homeTools")];

/** These hold credentials or a person's data beside their `bin`. */
const SHARED_PARENTS = [
  ...[".local", ".config", ".docker", ".claude", ".codex", "Documents", "Desktop"],
  ...ofAllEcosystems("privateFolders"),
];

/** Some tools keep their daemon's socket beside their `bin`, and that of a container engine opens the whole machine. */
function holdsASocket(prefix: string): boolean {
  const entriesOf = (folder: string) => peek(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return [prefix, join(prefix, "run")].flatMap(entriesOf).some((entry) => entry.isSocket());
}

/** What has to be visible for a program at this real path to run. `isPrivate` says which folders must not be. */
export function installationOf(program: string, isPrivate: (folder: string) => boolean): string {
  const packages = ECOSYSTEMS.map(({ packageFolder }) => packageFolder?.exec(program)?.[0]).find(Boolean);
  if (packages) return packages;
  const prefix = /^(.*)\/(s?bin|shims|condabin)\/[^/]*$/.exec(program)?.[1];
  if (prefix && !isPrivate(prefix) && !SHARED_PARENTS.includes(basename(prefix)) && !holdsASocket(prefix))
    return prefix;
  for (let folder = dirname(program); !isPrivate(folder); folder = dirname(folder))
    if (ofAllEcosystems("packageMarks").some((name) => existsSync(join(folder, name)))) return folder;
  return program;
}

/** The programs in a folder that are links, by where they lead. */
function linkedPrograms(folder: string): string[] {
  const entries = /^(\/usr)?\/s?bin$/.test(folder)
    ? []
    : (peek(() => readdirSync(folder, { withFileTypes: true })) ?? []);
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => realPath(join(folder, name)));
}

/** `env` has already been cleared of all that points into the checkout. */
export function findToolchains(
  env: NodeJS.ProcessEnv,
  checkout: string,
  isPrivate: (folder: string) => boolean,
): string[] {
  const pathsIn = (value = "") => value.split(delimiter).filter((path) => isAbsolute(path) && !isPrivate(path));
  const named = Object.entries(env).flatMap(([name, value]) => (namesATool(name) ? pathsIn(value) : []));
  const found = new Set([...named, ...HOME_TOOLS.map((path) => join(homedir(), path))]);
  const isSystem = (path: string) => SYSTEM_FOLDERS.some((folder) => path.startsWith(`${folder}/`));
  // A set's loop reaches what is added to it, so a link that leads to a further link is followed too.
  const folders = new Set(pathsIn(env.PATH).filter((folder) => existsSync(folder)));
  for (const folder of folders) {
    found.add(folder).add(installationOf(`${realPath(folder)}/`, isPrivate));
    for (const program of linkedPrograms(folder).filter((path) => !isSystem(path) && !isInside(checkout, path))) {
      found.add(installationOf(program, isPrivate));
      if (basename(dirname(program)) === "bin") folders.add(dirname(program));
    }
  }
  return [...found]
    .map((path) => resolve(path))
    .filter((path) => existsSync(path) && !isInside(checkout, realPath(path)));
}
