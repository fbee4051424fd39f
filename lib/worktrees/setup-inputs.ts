import { basename, dirname, posix } from "node:path";
import { lookUp, ofAllEcosystems, SCRIPT_FILES } from "../ecosystems/all.ts";
import { readObjects } from "../git/cat-file.ts";
import { listFiles } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { lines } from "../messages/layout.ts";
import { unique } from "../rules/lists.ts";
import { isManifest } from "../rules/plan/manifests.ts";

// What the result of `setup` depends on, besides the command itself and the manifests.

const LARGEST_SCRIPT_BYTES = 64 * 1024;

/** Every word that could be a path. An editable install reads no source, so its path is left out. */
function wordsOf(script: string, folder: string): string[] {
  const words = script.replace(/(-e|--editable)[ =]\S+/g, "").split(/[^\w./@*-]+/);
  const isWholeTree = /\binstall\b[^\n;&|]* ['"]?\.(\[|['"]?(\s|$))/.test(
    script.replace(/(-e|--editable)[ =]\S+/g, ""),
  );
  const paths = words
    .map((word) => word.replace(/\/?[^/]*\*.*|\/\.{3}$/, ""))
    .filter((word) => /^[\w.].*\w\/?$|^\w$/.test(word));
  return [...paths, ...(isWholeTree ? ["."] : [])].map((path) => posix.join(folder, path).replace(/\/$/, ""));
}

/** The words of the scripts that the command has a package manager run as it installs. */
async function wordsOfInstalling(repo: Repo, command: string, tree: string): Promise<string[]> {
  const words: string[] = [];
  for (const { file, runner, ofInstalling } of SCRIPT_FILES) {
    if (!ofInstalling || !runner.test(command)) continue;
    const manifests = (await listFiles(repo, tree)).filter(([path]) => basename(path) === file);
    const texts = await readObjects(
      repo,
      manifests.map(([, oid]) => oid),
    );
    for (const [index, [path]] of manifests.entries())
      words.push(...wordsOf(lines(ofInstalling(command, String(texts[index]?.bytes))), dirname(path)));
  }
  return words;
}

/** The paths that the command names, those that the packages' install scripts name, and those that any of these files name. */
export async function pathsNamedBy(repo: Repo, command: string, tree: string): Promise<string[]> {
  const implied = command.split(/\W+/).flatMap((program) => lookUp(({ impliedFiles }) => impliedFiles, program) ?? []);
  const named = new Set([...wordsOf(command, "."), ...implied, ...(await wordsOfInstalling(repo, command, tree))]);
  const imported = new Set<string>();
  const paths: string[] = [];
  for (const path of named) {
    const [object] = path.startsWith("..") ? [] : await readObjects(repo, [`${tree}:${path === "." ? "" : path}`]);
    if (!path.startsWith("..")) paths.push(path);
    // An import leaves out its file's extension.
    if (object?.type !== "blob" && imported.has(path))
      for (const ending of ofAllEcosystems("moduleEndings")) named.add(path + ending);
    if (object?.type !== "blob" || object.bytes.length > LARGEST_SCRIPT_BYTES || isManifest(path)) continue;
    const words = unique([".", dirname(path)]).flatMap((folder) => wordsOf(String(object.bytes), folder));
    const imports = String(object.bytes)
      .split("\n")
      .filter((line) => /\b(require|import|from)\b/.test(line));
    for (const word of wordsOf(imports.join("\n"), dirname(path))) imported.add(word);
    for (const word of words) named.add(word);
  }
  return paths;
}

export const isSetupInput = (path: string, named: readonly string[]): boolean =>
  isManifest(path) || named.some((input) => input === "." || path === input || path.startsWith(`${input}/`));
