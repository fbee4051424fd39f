// What a project's files say about how it is installed and tested.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parsed } from "../agents/transcript.ts";
import { readText } from "../os/files.ts";
import { which } from "../os/which.ts";

export interface Found {
  setup?: string;
  test?: string;
  agent: "claude" | "codex" | "human";
}

/** The first row whose file exists counts. */
const NODE_MANAGERS = [
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"],
  [".yarnrc.yml", "yarn install --immutable", "yarn test"],
  ["yarn.lock", "yarn install --frozen-lockfile", "yarn test"],
  ["bun.lock", "bun install --frozen-lockfile", "bun run test"],
  ["package-lock.json", "npm ci", "npm test"],
] as const;

const OTHERS = [
  ["Cargo.toml", undefined, "cargo test"],
  ["go.mod", undefined, "go test ./..."],
  ["uv.lock", "uv sync --frozen", "uv run pytest"],
  ["poetry.lock", "poetry install", "poetry run pytest"],
  ["pytest.ini", undefined, "python3 -m pytest"],
  ["pyproject.toml", undefined, "python3 -m pytest"],
  ["Gemfile", "bundle install", "bundle exec rake test"],
  ["gradlew", undefined, "./gradlew test"],
  ["pom.xml", undefined, "mvn -B test"],
] as const;

function commandsOf(root: string): Omit<Found, "agent"> {
  const present = ([file]: readonly [string, ...unknown[]]) => existsSync(join(root, file));
  const manifest = parsed<{ scripts?: { test?: string }; dependencies?: object; devDependencies?: object }>(
    readText(join(root, "package.json"))?.trim() ?? "",
  );
  const installs = manifest?.dependencies || manifest?.devDependencies ? "npm install --no-package-lock" : undefined;
  const [, nodeSetup = installs, nodeTest = "npm test"] = NODE_MANAGERS.find(present) ?? [];
  if (manifest?.scripts?.test && !manifest.scripts.test.includes("no test specified"))
    return { setup: nodeSetup, test: nodeTest };
  const [, setup = nodeSetup, test] = OTHERS.find(present) ?? [];
  return { setup, test: /^test *:/m.test(readText(join(root, "Makefile")) ?? "") ? "make test" : test };
}

export const detect = (root: string): Found => ({
  ...commandsOf(root),
  agent: (["claude", "codex"] as const).find((name) => which(name, root)) ?? "human",
});
