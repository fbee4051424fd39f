import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { namesIn, peek, peekFile } from "../os/files.ts";
import { which } from "../os/which.ts";
import { isDependency } from "../rules/plan/lock-files.ts";
import { parsed, shellQuote } from "../rules/text.ts";

// What a project's files say about how it is installed and tested.

interface Commands {
  setup?: string;
  test?: string;
}

export interface Found extends Commands {
  /** What stands after `use:` in the config. */
  agent: string;
}

/** A folder of the project. */
class Folder {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  has = (name: string): boolean => existsSync(join(this.root, name));
  read = (name: string): string => peekFile(join(this.root, name)) ?? "";
}

/** The first row whose file exists counts. The last command tests every package of a workspace. */
const NODE_MANAGERS = [
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test", "pnpm --recursive test"],
  ["pnpm-workspace.yaml", "pnpm install --no-lockfile", "pnpm test", "pnpm --recursive test"],
  [".yarnrc.yml", "yarn install --immutable", "yarn test", "yarn workspaces foreach --all run test"],
  ["yarn.lock", "yarn install --frozen-lockfile", "yarn test", "yarn workspaces run test"],
  ["bun.lock", "bun install --frozen-lockfile", "bun run test", "bun run --filter '*' test"],
  ["package-lock.json", "npm ci", "npm test", "npm test --workspaces --if-present"],
] as const;

interface Manifest {
  scripts?: { test?: string };
  workspaces?: unknown;
  dependencies?: object;
  devDependencies?: object;
}

function node({ has, read }: Folder): Commands {
  if (!has("package.json")) return {};
  const { scripts, workspaces, dependencies, devDependencies } = parsed<Manifest>(read("package.json").trim()) ?? {};
  const unlocked = workspaces || dependencies || devDependencies ? "npm install --no-package-lock" : undefined;
  const [, setup = unlocked, test = "npm test", testAll = "npm test --workspaces --if-present"] =
    NODE_MANAGERS.find(([file]) => has(file)) ?? [];
  if (scripts?.test && !scripts.test.includes("no test specified")) return { setup, test };
  return { setup, test: workspaces || /^packages:/m.test(read("pnpm-workspace.yaml")) ? testAll : undefined };
}

/** Each worktree gets a virtualenv of its own. It sees the system's packages, as a plain `python3` would. */
function python({ root, has, read }: Folder): Commands {
  const requirements = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
  ].filter(has);
  if (!["pyproject.toml", "setup.py", "pytest.ini", ...requirements].some(has)) return {};
  const project = read("pyproject.toml");
  const folder = ["tests", "test"].find(has) ?? ".";
  const tests = namesIn(join(root, folder))
    .filter((name) => /^test.*\.py$/.test(name))
    .map((name) => read(`${folder}/${name}`));
  const mentions = [project, ...["setup.py", "setup.cfg", "tox.ini", ...requirements].map(read), ...tests].join();
  const usesUnittest =
    tests.length > 0 &&
    tests.every((text) => text.includes("unittest")) &&
    !mentions.includes("pytest") &&
    !has("pytest.ini");
  const runner = usesUnittest ? `python -m unittest discover -s ${folder}` : "python -m pytest";
  if (has("uv.lock")) return { setup: "uv sync --frozen --all-extras", test: `uv run ${runner}` };
  if (has("poetry.lock")) return { setup: "poetry install", test: `poetry run ${runner}` };

  const extras = /^\[project\.optional-dependencies\]\n((?!\[).*\n?)*/m
    .exec(project)?.[0]
    .match(/^(tests?|testing|dev)(?= *=)/gm);
  const isPackage = has("setup.py") || /^\[(project|build-system)\]/m.test(project);
  const packages = [
    ...(isPackage ? [`-e ${extras ? `'.[${extras.join()}]'` : "."}`] : []),
    ...requirements.map((file) => `-r ${file}`),
    ...(usesUnittest ? [] : ["pytest"]),
  ];
  const steps = ["python3 -m venv --system-site-packages .venv", "echo '*' > .venv/.gitignore"];
  const install = packages.length > 0 ? [`.venv/bin/python -m pip install --quiet ${packages.join(" ")}`] : [];
  return { setup: [...steps, ...install].join(" && "), test: `.venv/bin/${runner}` };
}

function others({ has, read }: Folder): Commands {
  if (has("Cargo.toml"))
    return {
      setup: has("Cargo.lock") ? "cargo fetch" : undefined,
      test: /^\[workspace\]/m.test(read("Cargo.toml")) ? "cargo test --workspace" : "cargo test",
    };
  if (has("go.work")) return { test: "go test $(go list -m -f '{{.Path}}/...')" };
  if (has("go.mod")) return { setup: has("go.sum") ? "go mod download" : undefined, test: "go test ./..." };
  if (has("Gemfile"))
    return { setup: "bundle config set --local path vendor/bundle && bundle install", test: "bundle exec rake test" };
  if (has("gradlew")) return { test: "./gradlew test" };
  return has("pom.xml") ? { test: "mvn -B test" } : {};
}

function commandsIn(folder: Folder): Commands {
  const ofNode = node(folder);
  if (ofNode.test) return ofNode;
  const { setup = ofNode.setup, test } =
    [others, python].map((detect) => detect(folder)).find((found) => found.test) ?? {};
  return { setup, test: /^test *:/m.test(folder.read("Makefile")) ? "make test" : test };
}

/** A repository with no test command at its root may hold several projects, one or two folders down. */
function commandsBelow(root: string): Commands {
  const foldersIn = (path: string) =>
    (peek(() => readdirSync(join(root, path), { withFileTypes: true })) ?? [])
      .filter(
        (entry) =>
          entry.isDirectory() && !/^(\.|examples?$|docs?$|tests?$)/.test(entry.name) && !isDependency(entry.name),
      )
      .map(({ name }) => join(path, name));
  const projectsIn = (path: string, depth: number): (Commands & { path: string })[] => {
    const found = commandsIn(new Folder(join(root, path)));
    if (found.test) return [{ ...found, path }];
    return depth > 0 ? foldersIn(path).flatMap((inner) => projectsIn(inner, depth - 1)) : [];
  };
  const projects = foldersIn("").flatMap((path) => projectsIn(path, 1));
  const joined = (key: keyof Commands) =>
    projects.flatMap((one) => (one[key] ? `(cd ${shellQuote(one.path)} && ${one[key]})` : [])).join(" && ") ||
    undefined;
  return { setup: joined("setup"), test: joined("test") };
}

const AGENTS = {
  claude: "claude",
  codex: "codex",
  opencode: "acp, run: opencode acp",
  gemini: "acp, run: gemini --acp --skip-trust",
  copilot: "acp, run: copilot --acp --stdio",
  qwen: "acp, run: qwen --acp",
};

export function detect(root: string): Found {
  const own = commandsIn(new Folder(root));
  const below = own.test ? {} : commandsBelow(root);
  const setup = [own.setup, below.setup].filter(Boolean).join(" && ") || undefined;
  return {
    setup,
    test: own.test ?? below.test,
    agent: Object.entries(AGENTS).find(([program]) => which(program, root))?.[1] ?? "human",
  };
}
