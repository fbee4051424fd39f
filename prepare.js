// Builds the bundle when npm installs this checkout, or installs from its git URL.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// For `npm install --global <git URL>`, npm passes --global on to the install that should prepare its temporary clone.
// So the dev dependencies are missing here, and the package's global folder has become a link to that clone.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|location|prefix|omit|dry_run|json)$/i.test(name),
  ),
);
const npm = (command) => execSync(`npm ${command}`, { env, stdio: ["ignore", 2, 2] });

if (!existsSync("node_modules/rolldown")) npm("ci --include=dev --ignore-scripts --no-audit --no-fund");
npm("run --silent build");

// npm would unpack through that link, and then delete the clone. The inner install, which has this variable, still needs it.
const installed = join(process.env.npm_config_global_prefix ?? "", "lib/node_modules/forge-harness");
const inClone = /_cacache.tmp.git-clone/.test(process.cwd()) && !process.env._PACOTE_NO_PREPARE_;
if (inClone && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
