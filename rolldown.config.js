import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { minifySync } from "rolldown/utils";

const { version } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

/** Where CI jobs install forge from, as npm writes it. npm itself names the git URL that it is installing. */
function source() {
  const git = (...args) => spawnSync("git", args, { encoding: "utf8" }).stdout?.trim();
  const origin = git("rev-parse", "--show-prefix") === "" && git("config", "remote.origin.url");
  const cloned = origin ? `git+${origin.replace(/^([\w.-]+@[^:/]+):/, "ssh://$1/")}#${git("rev-parse", "HEAD")}` : "";
  const url = process.env._PACOTE_NO_PREPARE_?.split("\n").at(-1) ?? cloned;
  return /^git\+(https?|ssh):/.test(url) ? url.replace(/(?<=^git\+https?:\/\/)[^/]*@/, "") : "";
}

/** The bundle holds other people's code, so their licences ship beside it. */
const licences = (fileName) => ({
  name: "licences",
  generateBundle(_, chunks) {
    const modules = Object.values(chunks).flatMap((chunk) => chunk.moduleIds ?? []);
    const folders = new Set(modules.flatMap((id) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
    const texts = [...folders].sort().map((folder) => {
      const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
      return `# ${name} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
    });
    this.emitFile({ type: "asset", fileName, source: texts.join("\n\n") });
  },
});

/** Node reads small code faster. forge's own stays as it is written, for the sake of stack traces. */
const smallLibraries = {
  name: "small-libraries",
  generateBundle(_, chunks) {
    for (const chunk of Object.values(chunks))
      if (chunk.moduleIds?.every((id) => id.includes("/node_modules/")))
        chunk.code = minifySync(chunk.fileName, chunk.code).code;
  },
};

const page = {
  input: { board: "lib/board/page/main.tsx" },
  platform: "browser",
  tsconfig: "lib/board/page/tsconfig.json",
  plugins: [
    licences("LICENSES-board.txt"),
    // The script stands inside the document, where these would end it or change how it is read.
    {
      name: "inline",
      generateBundle: (_, { "board.js": chunk }) =>
        void Object.assign(chunk, { code: chunk.code.replace(/<(?=\/?script|!--)/gi, "\\x3c") }),
    },
  ],
  output: { dir: "dist", format: "iife", minify: true },
};

const command = {
  input: { forge: "lib/cli/main.ts" },
  platform: "node",
  plugins: [licences("LICENSES.txt"), smallLibraries],
  checks: { emptyImportMeta: false },
  transform: {
    define: {
      FORGE_VERSION: JSON.stringify(version),
      FORGE_BUILD: JSON.stringify(randomUUID()),
      FORGE_SOURCE: JSON.stringify(source()),
      // With it, isomorphic-git compresses through Node's fetch, which is slow to load and fails under a cap on memory.
      CompressionStream: "undefined",
    },
  },
  // CommonJS, because Node's ES module loader alone costs a good part of a guard call.
  output: {
    dir: "dist",
    cleanDir: true,
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    dynamicImportInCjs: false,
  },
};

// The command comes first, because it empties the folder.
export default [command, page];
