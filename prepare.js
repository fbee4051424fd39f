// Builds the bundle when npm installs this checkout, or installs from its git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// For `npm install --global <git URL>`, npm runs this without the dev dependencies, and passes --global on.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|location|prefix|omit|dry_run|json)$/i.test(name),
  ),
);
const npm = (command) => execSync(`npm ${command}`, { env, stdio: ["ignore", 2, 2] });

if (!existsSync("node_modules/rolldown")) npm("ci --include=dev --ignore-scripts --no-audit --no-fund");
npm("run --silent build");
