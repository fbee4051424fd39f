// A real repository with a real remote, in a temporary folder, with none of the user's git settings.
import { execSync, spawn } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { test as base, expect } from "vitest";
import { stringify } from "yaml";
import { checkShape } from "./shapes.js";

export const PACKAGE = join(import.meta.dirname, "../..");
export const FORGE = join(PACKAGE, "bin/forge.cjs");
export const AGENT = { use: "command", run: `node ${JSON.stringify(join(import.meta.dirname, "agent.cjs"))}` };

export const GIT = execSync("command -v git", { encoding: "utf8" }).trim();

const CONFIG = {
  version: 1,
  agents: { default: AGENT },
  budget: { run_calls: 1000, run_time: "10m" },
  breaker: { same_failure: 99, recoveries: 99 },
};

/** forge refuses a command that is folded over several lines. */
const yamlOf = (value) => stringify(value, { lineWidth: 0 });

export const quote = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;

export const isRunning = (pid) => /^[^Z]/.test(execSync(`ps -o stat= -p ${pid} || true`, { encoding: "utf8" }));

export const routesOf = ({ alert_routes, parked, waiting, missed_goals, stranded }) => [
  ...alert_routes,
  ...[...parked, ...waiting, ...missed_goals, ...stranded].map(({ route }) => route),
];

const sourceOf = (value) =>
  typeof value === "function"
    ? String(value)
    : `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${sourceOf(inner)}`)}}`;

export class Project {
  constructor(folder, name = "project") {
    this.folder = folder;
    this.root = join(folder, name);
    this.remote = `${this.root}.git`;
    /** Where the scripted agent finds its script, and leaves its log and its flags. */
    this.shared = folder;
    this.env = {
      PATH: `${folder}/bin:/usr/bin:/bin`,
      HOME: folder,
      FORGE_HOME: join(folder, "forge"),
      GIT_CONFIG_NOSYSTEM: "1",
      TEST_FOLDER: folder,
      TMPDIR: folder,
      LANG: "C.UTF-8",
    };
  }

  /** Starts a program. The result can be awaited, and has the process and its output so far. */
  start(argv, { input = "", env, cwd = this.root, keepInput } = {}) {
    const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...this.env, ...env } });
    const result = { stdout: "", stderr: "", text: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (chunk) => {
        result[name] += chunk;
        result.text += chunk;
      });
    }
    child.stdin.on("error", () => {});
    if (!keepInput) child.stdin.end(input);
    const ended = new Promise((done) =>
      child.on("close", (status, signal) => done({ ...result, status: status ?? signal })),
    );
    return Object.assign(ended, { child, output: () => result.text });
  }

  forge = (...args) => this.start([process.execPath, FORGE, ...args]);
  sh = (command, options) => this.start(["/bin/sh", "-c", command], options);
  git = (words) =>
    execSync(`git ${words}`, { cwd: this.root, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();

  /** Runs forge, and expects this exit code. */
  async exits(status, ...args) {
    const result = await this.forge(...args);
    expect(result.status, `forge ${args.join(" ")}\n${result.text}`).toBe(status);
    return result;
  }

  ok = (...args) => this.exits(0, ...args);
  refused = async (...args) => (await this.exits(2, ...args)).stderr;
  json = async (...args) => checkShape(args, JSON.parse((await this.forge(...args, "--json")).stdout));

  /** Runs a line as a person would paste it, and expects it to work. */
  async paste(command) {
    const result = await this.sh(command);
    expect(result.status, `${command}\n${result.text}`).toBe(0);
    return result;
  }

  /** Runs forge in a pseudo-terminal. Each reply is `[what to wait for, the keys to press]`. */
  async terminal(args, ...replies) {
    const line = `stty cols 200 rows 50; exec ${[process.execPath, FORGE, ...args].map(quote).join(" ")}`;
    const running = this.start(["script", "-qec", line, "/dev/null"], {
      keepInput: true,
      env: { TERM: "xterm", NO_COLOR: "1" },
    });
    let seen = 0;
    for (const [question, keys] of replies) {
      await expect.poll(() => running.output().slice(seen)).toContain(question);
      seen = running.output().length;
      running.child.stdin.write(keys);
    }
    return running;
  }

  path = (path) => resolve(this.root, path);
  has = (path) => existsSync(this.path(path));
  read = (path) => readFileSync(this.path(path), "utf8");
  remove = (path) => rmSync(this.path(path), { recursive: true });

  write(path, text, mode) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(this.path(path), text, { mode });
  }

  commit(files = {}, message = "A change by hand") {
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    this.git(`add -A && git commit -qm ${quote(message)}`);
  }

  config({ sandbox, ...fields } = {}) {
    const opened =
      this.shared === this.folder ? sandbox : { ...sandbox, write: [this.shared, ...(sandbox?.write ?? [])] };
    this.write(".forge/config.yaml", yamlOf({ ...CONFIG, ...fields, sandbox: opened }));
  }

  /** Most tests have the sandbox off, so that their commands can leave notes in the test's folder. */
  useSandbox() {
    this.git("config --global --unset forge.sandbox");
    this.shared = join(this.folder, "shared");
    this.env.TEST_FOLDER = this.shared;
    this.write("../shared/script.cjs", "");
    this.config();
  }

  /** The worktrees that are neither the checkout nor idle in the pool. */
  busyWorktrees = () =>
    (this.has(".git/forge/benches") ? readdirSync(this.path(".git/forge/benches")) : []).filter((name) =>
      name.endsWith(".json"),
    );
  wave = (number, fields) => this.write(`.forge/waves/${number}.yaml`, yamlOf(fields));

  /** By default a card is in wave 1, and is done once `src/<id>.txt` exists. */
  cards(cards) {
    for (const [id, fields] of Object.entries(cards)) {
      const usual = {
        title: `Do ${id}`,
        wave: 1,
        acceptance: ["It exists"],
        allow: [`src/${id}.txt`],
        verify: [`test -f src/${id}.txt`],
      };
      this.write(`.forge/cards/${id}.yaml`, yamlOf({ ...usual, ...fields }));
    }
  }

  /** The functions run in the agent's process, so they can use nothing from around them. */
  agent = (script) => writeFileSync(join(this.shared, "script.cjs"), `module.exports = ${sourceOf(script)}`);
  flag = (name) => writeFileSync(join(this.shared, name), "");
  flagged = (name) => expect.poll(() => existsSync(join(this.shared, name))).toBe(true);

  events() {
    const file = join(this.shared, "calls.jsonl");
    return existsSync(file)
      ? readFileSync(file, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  }

  calls = (task, id) =>
    this.events().filter(
      (call) => call.event === "start" && (task ?? call.task) === call.task && (id ?? call.id) === call.id,
    );
  states = async () => Object.fromEntries((await this.json("status")).cards.map(({ id, state }) => [id, state]));
  parked = async () => Object.fromEntries((await this.json("queue")).parked.map((park) => [park.card, park]));
  waiting = async () => (await this.json("queue")).waiting;
  failing = async (...args) =>
    (await this.json("verify", ...args)).conditions
      .filter(({ ok, name }) => !ok && name !== "signed")
      .map(({ name }) => name);
  files = (revision) => this.git(`ls-tree -r --name-only ${revision} -- src`).split("\n").filter(Boolean);
  published = () => this.git(`-C ${quote(this.remote)} rev-parse main`);

  /** Pastes the first command that the queue prints, until it prints none. */
  async followQueue() {
    const pasted = [];
    for (;;) {
      const [route] = routesOf(await this.json("queue"));
      if (!route) return pasted;
      const { text } = await this.sh(route);
      pasted.push(`$ ${route}\n${text}`);
      expect(pasted.length, pasted.join("\n")).toBeLessThan(12);
    }
  }

  /** Writes the cards, and runs them unattended. */
  async night(cards, status = 0, mode = "autonomy") {
    this.cards(cards);
    return JSON.parse((await this.exits(status, "run", mode, "--json")).stdout);
  }

  async landed(cards) {
    await this.night(cards);
    await this.ok("land", "--all");
  }

  clone(name, options = "") {
    this.git(`clone -q ${options} ${quote(`file://${this.remote}`)} ${quote(join(this.folder, name))}`);
    return Object.assign(new Project(this.folder, name), { remote: this.remote });
  }

  /** Another repository beside this one, with one commit and a remote. */
  async sibling(name, { init = true } = {}) {
    const other = new Project(this.folder, name);
    other.write("src/base.txt", "base\n");
    other.git(`init -q && git init -q --bare ${quote(other.remote)} && git remote add origin ${quote(other.remote)}`);
    if (init) {
      other.config();
      await other.ok("init");
    }
    other.commit({}, "Start");
    other.git("push -q --no-verify -u origin main");
    return other;
  }
}

export function newFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "forge-test-")));
  mkdirSync(join(folder, "bin"));
  symlinkSync(process.execPath, join(folder, "bin/node"));
  symlinkSync(GIT, join(folder, "bin/git"));
  symlinkSync(FORGE, join(folder, "bin/forge"));
  writeFileSync(
    join(folder, ".gitconfig"),
    "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\ntemplateDir =\n[gc]\nauto = 0\n[forge]\nsandbox = off\n",
  );
  writeFileSync(join(folder, "script.cjs"), "");
  return folder;
}

export const removeFolder = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

/** For a test that waits out real timeouts, plays several nights, or goes through many inputs or much data. */
export const SLOW = { tags: ["slow"] };

export const test = base
  .extend("model", { scope: "worker" }, async ({ task: _ }, { onCleanup }) => {
    const folder = newFolder();
    onCleanup(() => removeFolder(folder));
    return new Project(folder).sibling("project");
  })
  .extend("project", ({ model }, { onCleanup }) => {
    const project = new Project(newFolder());
    onCleanup(() => removeFolder(project.folder));
    for (const name of ["root", "remote"]) cpSync(model[name], project[name], { recursive: true });
    project.write(".git/config", project.read(".git/config").replace(model.remote, project.remote));
    return project;
  });
