import { basename, dirname, posix } from "node:path";
import { readObjects } from "../git/cat-file.ts";
import { listFiles } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { lines } from "../messages/layout.ts";
import { unique } from "../rules/lists.ts";
import { isManifest } from "../rules/plan/lock-files.ts";
import { parsed } from "../rules/text.ts";

// What the result of `setup` depends on, besides the command itself and the manifests.

const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];
const MODULE_ENDINGS = [".js", ".cjs", ".mjs", ".ts", ".json", ".py", ".rb", "/index.js", "/index.ts", "/__init__.py"];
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

/** The scripts that installing this package runs, and those that `named` runs by name. */
function scriptsOf(manifest: string, named: readonly string[]): string {
  const { scripts = {} } = parsed<{ scripts?: Record<string, string> }>(manifest) ?? {};
  const due = new Set([...INSTALL_SCRIPTS, ...named]);
  for (const name of due) for (const word of String(scripts[name] ?? "").split(/\s+/)) due.add(word);
  // A package that is installed from a folder may be copied from there.
  const copied = manifest.match(/(?<="file:)[^"]+/g) ?? [];
  return lines(
    [...due].flatMap((name) => (Object.hasOwn(scripts, name) ? String(scripts[name]) : [])),
    copied,
  );
}

/** The paths that the command names, those that the packages' install scripts name, and those that any of these files name. */
export async function pathsNamedBy(repo: Repo, command: string, tree: string): Promise<string[]> {
  const manifests = /\b(p?npm|yarn|bun)\b/.test(command)
    ? (await listFiles(repo, tree)).filter(([path]) => basename(path) === "package.json")
    : [];
  const texts = await readObjects(
    repo,
    manifests.map(([, oid]) => oid),
  );
  const named = new Set([
    ...wordsOf(command.replace(/\bmake\b/, "Makefile"), "."),
    ...manifests.flatMap(([path], index) =>
      wordsOf(scriptsOf(String(texts[index]?.bytes), command.split(/\s+/)), dirname(path)),
    ),
  ]);
  const imported = new Set<string>();
  const paths: string[] = [];
  for (const path of named) {
    const [object] = path.startsWith("..") ? [] : await readObjects(repo, [`${tree}:${path === "." ? "" : path}`]);
    if (!path.startsWith("..")) paths.push(path);
    // An import leaves out its file's extension.
    if (object?.type !== "blob" && imported.has(path)) for (const ending of MODULE_ENDINGS) named.add(path + ending);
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
