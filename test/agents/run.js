// Installs the pinned agent programs into an ignored folder, and runs their tests where only loopback can be reached.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const programs = join(import.meta.dirname, "programs");
const [lock, installed] = [
  readFileSync(join(programs, "package-lock.json"), "utf8"),
  join(programs, "node_modules/.installed"),
];

if (!existsSync(installed) || readFileSync(installed, "utf8") !== lock) {
  // These two install scripts only put a binary in place, and are the ones that are needed.
  const scripts = ["@anthropic-ai/claude-code/install.cjs", "opencode-ai/postinstall.mjs"].map(
    (file) => `node node_modules/${file}`,
  );
  execSync(["npm ci --ignore-scripts --no-audit --no-fund", ...scripts].join(" && "), {
    cwd: programs,
    stdio: "inherit",
  });
  writeFileSync(installed, lock);
}

const vitest = ["vitest", "run", "--project", "agents", ...process.argv.slice(2)];
const isolated = [
  "unshare",
  process.getuid() === 0 ? "-n" : "-rn",
  "sh",
  "-c",
  'ip link set lo up && exec "$@"',
  "sh",
  ...vitest,
];
const [program, ...args] = process.platform === "linux" ? isolated : vitest;
execFileSync(program, args, { stdio: "inherit" });
