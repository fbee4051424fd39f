import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cleanEnvironment } from "../../git/git.ts";
import { blocks, section } from "../../messages/layout.ts";
import { executable, packaged } from "../../os/build.ts";
import { EXIT } from "../../rules/sets.ts";
import { shellQuote } from "../../rules/text.ts";
import { readIsolation } from "../../sandbox/isolation.ts";
import { command } from "../command.ts";
import { print } from "../output.ts";

/** Each line with the exit code that the story needs, and what is said before it. */
const NIGHT: [line: string, status: number, narration?: string][] = [
  [
    "forge run autonomy",
    EXIT.stopped,
    "The evening. Nine cards in three waves. A scripted agent stands in for a model; all else is real.",
  ],
  ["forge queue", EXIT.fine, "The morning."],
  ["forge land 1", EXIT.fine, "Two waves are green. Landing one is your sign-off."],
  ["forge land 2", EXIT.fine],
  ["git push --quiet origin main", 0],
  ["git push --quiet origin forge/wave-3:main", 1, "Wave 3 is red. Try to publish it all the same."],
];

const PREPARATION = [
  "git init --quiet --initial-branch=main",
  "git config user.name Demo",
  "git config user.email demo@example.com",
  "git init --quiet --bare --initial-branch=main ../remote.git",
  "git remote add origin ../remote.git",
  "forge init",
  "git add --all",
  "git commit --quiet --message=Start",
  "git push --quiet --set-upstream origin main",
];

export default command({
  description: "Play an example night in a temporary repository; no agent, no key",
  args: {},
  async run() {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "forge-demo-")));
    const cwd = join(folder, "inkwell");
    cpSync(packaged("templates", "demo"), cwd, { recursive: true });
    cpSync(packaged(".forge-example"), join(cwd, ".forge"), { recursive: true });
    // The user's own git settings could ask for a signature, or bring other hooks.
    const env = {
      ...cleanEnvironment(),
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      FORGE_HOME: join(folder, "home"),
      FORGE_RUN: "",
    };
    const play = (line: string, expected: number, shown: boolean) => {
      const [program = "", ...args] = line
        .split(" ")
        .flatMap((word, index) => (index === 0 && word === "forge" ? [process.execPath, executable()] : word));
      const { status, stderr } = spawnSync(program, args, { cwd, env, stdio: shown ? "inherit" : "pipe" });
      if (status !== expected)
        throw new Error(`The demo expected "${line}" to exit ${expected}, and it exited ${status}. ${stderr ?? ""}`);
    };
    for (const line of PREPARATION) play(line, 0, false);
    const isolation = await readIsolation({ root: cwd });
    if (isolation.is !== "sandbox") {
      play("git config forge.sandbox off", 0, false);
      print(
        `# The sandbox is skipped, because ${isolation.is === "off" ? "it is switched off" : isolation.why}. The demo's agent is a harmless script.`,
      );
    }
    for (const [line, status, narration] of NIGHT) {
      print(`${narration ? `\n# ${narration}\n` : ""}$ ${line}`);
      play(line, status, true);
    }
    const forge = process.env.npm_command ? `node ${shellQuote(executable())}` : "forge";
    const tries = ["status", "show feed", "board", "answer feed unblock", "answer archive unblock", "run autonomy"].map(
      (words) => `${forge} ${words}`,
    );
    print(
      `\n${blocks("# The hook refused it, as it should. The repository is yours to explore.", section(`cd ${shellQuote(cwd)}`, tries))}`,
    );
  },
});
