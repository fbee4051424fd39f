// From the packed tarball and from a git URL, far from this checkout. It needs the npm registry.
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { parse } from "yaml";
import { PACKAGE, test } from "../support/project.js";

const folder = mkdtempSync(join(tmpdir(), "forge-package-"));
const SOURCES = { "the tarball": join(folder, "forge.tgz"), "a git URL": `git+file://${folder}/source` };

/** The user's own npm settings, for the registry and the cache. */
const npmEnvironment = (project) => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
  ),
  HOME: homedir(),
  PATH: `${dirname(process.execPath)}:${project.env.PATH}`,
});

beforeAll(() => {
  const script = `git init -q source && git -C "$0" ls-files -co --exclude-standard -z | tar -C "$0" --null -cT - | tar -xC source
    git -C source add -A && git -C source -c user.name=T -c user.email=t@example.com -c commit.gpgSign=false commit -qm Source
    git clone -q source packing && cd packing && npm pack --silent && mv *.tgz ../forge.tgz`;
  execSync(`sh -ec '${script}' ${JSON.stringify(PACKAGE)}`, { cwd: folder, stdio: "pipe" });
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test.for(
  Object.keys(SOURCES).flatMap((source) => [
    [source, "--save-dev"],
    [source, "--global"],
  ]),
)("installed from %s with %s, the demo and the hooks work", async ([source, how], { project }) => {
  const repo = await project.sibling("app", { init: false });
  repo.commit({ "package.json": '{"name":"app"}', ".gitignore": "node_modules" });
  const prefix = project.path("../global");
  const install = await repo.sh(
    `npm install ${how} ${how === "--global" ? `--prefix ${prefix}` : ""} --no-audit --no-fund ${SOURCES[source]}`,
    { env: npmEnvironment(project) },
  );
  expect(install.status, install.text).toBe(0);
  project.remove("../bin/forge");
  repo.env.PATH += `:${prefix}/bin:${repo.root}/node_modules/.bin`;

  const started = Date.now();
  expect((await repo.paste("forge demo")).text).toMatch(/7 staged, 2 parked[\s\S]*Landed wave 1[\s\S]*Wave 3 is red/);
  expect(Date.now() - started).toBeLessThan(60_000);

  repo.config();
  repo.cards({ a: {} });
  await repo.paste("forge init && forge run autonomy");
  expect(repo.read(".git/forge.paths")).not.toContain(join(PACKAGE, "bin"));
  expect((await repo.sh("git push origin forge/wave-1:main")).stderr).toContain("is refused");
  await repo.paste("forge land 1 && git push");
});

test("the README's own line installs forge from a clone", async ({ project }) => {
  const [line] = /^npm install --global .*/m.exec(readFileSync(join(PACKAGE, "README.md"), "utf8"));
  const env = { ...npmEnvironment(project), npm_config_prefix: project.path("../global") };
  await project.sh(`cd ${folder}/packing && ${line}`, { env });

  expect((await project.sh("../global/bin/forge --version")).status).toBe(0);
});

test("a CI job installs the very copy that wrote it", async ({ project }) => {
  const repo = await project.sibling("app", { init: false });
  const env = { ...npmEnvironment(project), npm_config_prefix: project.path("../global") };
  repo.commit({ "package.json": '{"name":"app"}' });
  await repo.sh(`cp ${SOURCES["the tarball"]} . && npm install --save-dev ./forge.tgz`, { env });
  await repo.paste("node_modules/.bin/forge init --ci github");
  const workflow = parse(repo.read(".github/workflows/forge.yml"));
  const { run } = workflow.jobs.verify.steps.find((step) => step.run?.startsWith("npm install"));

  expect(workflow.env).toEqual({ FORGE_PACKAGE: "./forge.tgz" });
  await repo.sh(run, { env: { ...env, ...workflow.env } });
  expect((await repo.sh("../global/bin/forge --version")).status).toBe(0);
});

test("the README's first commands work in a clean clone", async ({ project }) => {
  const [command] = /^npm ci && npm start/m.exec(readFileSync(join(PACKAGE, "README.md"), "utf8"));
  const { status, text } = await project.sh(`git clone -q ${folder}/source ../clone && cd ../clone && ${command}`, {
    env: npmEnvironment(project),
  });

  expect([status, text]).toEqual([0, expect.stringContaining("The hook refused it")]);
});
