import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";

const { version } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

export default {
  input: { forge: "lib/cli/main.ts" },
  platform: "node",
  checks: { emptyImportMeta: false },
  transform: { define: { FORGE_VERSION: JSON.stringify(version), FORGE_BUILD: JSON.stringify(randomUUID()) } },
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
