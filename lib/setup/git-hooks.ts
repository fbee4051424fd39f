// Putting pre-push and post-merge where this repository's hooks really run, beside whatever is there.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { isMap, parseDocument } from "yaml";
import type { Repo } from "../git/repo.ts";
import { executable, packaged } from "../os/build.ts";
import { namesIn, readText } from "../os/files.ts";
import { isExecutable } from "../os/which.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import { shellQuote } from "../rules/text.ts";
import { hooksFolder } from "../worktrees/command-runner.ts";
import { pathWithoutPackages } from "../worktrees/environment.ts";
import { type Edit, markedBlock, ownFile } from "./edits.ts";

export const HOOKS = ["pre-push", "post-merge"] as const;
const SHEBANG = "#!/bin/sh\n";
const MARKERS: [string, string] = ["# >>> forge (written by forge init)", "# <<< forge"];
const ASIDE = ".before-forge";

const hookBody = (name: string): string =>
  ["locate.sh", name].map((file) => readFileSync(packaged("hooks", file), "utf8").replace(SHEBANG, "")).join("");

export const hookScript = (name: string): string => SHEBANG + hookBody(name);

/** First, because the rest may end in `exec` or `exit`. Older husky hooks start themselves anew from their second line. */
const afterPreamble = (text: string) => /^(#!.*\n?)?(\s*\. .*husky\.sh"?\n)?/.exec(text)?.[0].length ?? 0;

/** A link, a disabled hook or one in another language cannot take a block. It is moved aside, and called from there. */
function mustMove(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return (
    stats !== undefined &&
    (!stats.isFile() || !isExecutable(file) || /^(#!(?!.*\b(ba|da|z|k)?sh\b)|[^\n]*\0)/.test(readText(file) ?? ""))
  );
}

/** With its name and at its depth, because hooks use the one to tell which they are, and the other to find the project. */
const asideOf = (file: string) => join(dirname(file) + ASIDE, basename(file));

const isThere = (file: string) => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** A relative link keeps its target. */
function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  const target = lstatSync(from).isSymbolicLink() ? readlinkSync(from) : undefined;
  if (target === undefined || isAbsolute(target)) renameSync(from, to);
  else {
    symlinkSync(relative(dirname(to), join(dirname(from), target)), to);
    rmSync(from);
  }
}

function blockIn(file: string, name: string, moved: boolean): Edit {
  const chain = moved
    ? `forge_next="\${0%/*}${ASIDE}/\${0##*/}"\n[ ! -x "$forge_next" ] || exec "$forge_next" "$@"\n`
    : "";
  return { ...markedBlock(file, MARKERS, hookBody(name) + chain, afterPreamble, SHEBANG), executable: true };
}

/** As scripts, because lefthook skips a pre-push command when it sees no pushed files. */
function lefthookEdits(root: string): Edit[] {
  const file = ["lefthook", ".lefthook", ".config/lefthook"]
    .flatMap((stem) => [`${stem}.yml`, `${stem}.yaml`])
    .map((name) => join(root, name))
    .find((path) => existsSync(path));
  if (!file) return [];
  const edited = (text: string, change: (document: ReturnType<typeof parseDocument>, name: string) => void) => {
    const document = parseDocument(text);
    const [error] = document.errors;
    if (error)
      throw new Refusal({
        file,
        line: error.linePos?.[0].line,
        problem: error.message.split("\n")[0] ?? "",
        cure: "Correct it, and run forge init again.",
      });
    const before = document.toString();
    for (const name of HOOKS) change(document, name);
    // The library would turn `[a]` into `[ a ]`, which the project's own checks may refuse.
    const flowCollectionPadding = /[:-] [[{] /.test(text);
    return document.toString() === before ? text : document.toString({ lineWidth: 0, flowCollectionPadding });
  };
  const config: Edit = {
    file,
    add: (text = "") =>
      edited(text, (document, name) => {
        const path = [name, "scripts", "forge.sh"];
        if (!document.hasIn(path))
          document.setIn(path, document.createNode({ runner: "sh", ...(name === "pre-push" && { use_stdin: true }) }));
      }),
    remove: (text) =>
      edited(text, (document, name) => {
        if (!document.hasIn([name, "scripts", "forge.sh"])) return;
        document.deleteIn([name, "scripts", "forge.sh"]);
        for (const path of [[name, "scripts"], [name]]) {
          const node = document.getIn(path);
          if (isMap(node) && node.items.length === 0) document.deleteIn(path);
        }
      }),
  };
  const folder = String(parseDocument(readText(file) ?? "").get("source_dir") ?? ".lefthook");
  return [config, ...HOOKS.map((name) => ownFile(join(root, folder, name, "forge.sh"), hookScript(name), true))];
}

function pathsFile(repo: Repo): Edit {
  const path = [dirname(process.execPath), pathWithoutPackages(repo)].filter(Boolean).join(delimiter);
  const lines = [
    `forge_node=${shellQuote(process.execPath)}`,
    `forge_bin=${shellQuote(executable())}`,
    `export PATH="\${PATH:+$PATH:}"${shellQuote(path)}`,
  ];
  return ownFile(join(repo.common, "forge.paths"), `${lines.join("\n")}\n`);
}

export interface HookPlan {
  edits: Edit[];
  moveAside(): void;
  moveBack(): void;
}

export async function planHooks(repo: Repo): Promise<HookPlan> {
  const folder = await hooksFolder(repo);
  if (existsSync(folder) && !statSync(folder).isDirectory())
    refuse(
      `core.hooksPath is ${folder}, which switches all hooks off, so nothing could stop a red push.`,
      "git config core.hooksPath .git/hooks",
    );
  const husky = join(repo.root, ".husky");
  const lefthook = lefthookEdits(repo.root);
  // husky rewrites its own `_` folder, lefthook its shims, and pre-commit runs a `.legacy` file from its own.
  const direct = HOOKS.flatMap((name) => {
    const text = readText(join(folder, name)) ?? "";
    if (folder.endsWith("/.husky/_") || folder === husky || (lefthook.length > 0 && text.includes("call_lefthook")))
      return [];
    return [{ name, file: join(folder, text.includes("File generated by pre-commit") ? `${name}.legacy` : name) }];
  });
  const huskies = folder.endsWith("/.husky/_") ? dirname(folder) : [husky].find(existsSync);
  return {
    edits: [
      pathsFile(repo),
      ...direct.map(({ name, file }) => blockIn(file, name, mustMove(file) || isThere(asideOf(file)))),
      ...(huskies ? HOOKS.map((name) => blockIn(join(huskies, name), name, false)) : []),
      ...lefthook,
    ],
    moveAside() {
      for (const { file } of direct.filter(
        (hook) => mustMove(hook.file) && !readText(hook.file)?.includes(MARKERS[0]),
      )) {
        // Its tool has written the hook anew. The one that it replaced is no longer called, and is not lost either.
        if (isThere(asideOf(file))) renameSync(asideOf(file), `${asideOf(file)}.${Date.now()}`);
        move(file, asideOf(file));
      }
    },
    moveBack() {
      for (const { file } of direct) if (isThere(asideOf(file)) && !isThere(file)) move(asideOf(file), file);
      if (isThere(folder + ASIDE) && namesIn(folder + ASIDE).length === 0) rmdirSync(folder + ASIDE);
    },
  };
}
