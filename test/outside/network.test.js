// Real package managers, a browser and a database, in a network of their own. Every registry here is a server of the
// test's, which is either on loopback or answers behind the person's proxy for the registry's real name.
import { execSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/project.js";
import { listening, personsProxy } from "../support/servers.js";

const TOKEN = "made0up1Token2Zq7Kx9W4h8";
const folderOf = (program) => dirname(execSync(`command -v ${program}`, { encoding: "utf8" }).trim());
const hashOf = (bytes, kind, encoding) => createHash(kind).update(bytes).digest(encoding);

function withPrograms(project, ...programs) {
  project.useSandbox();
  project.env.PATH = [project.env.PATH, ...programs.map(folderOf)].join(":");
}

/** Writes the files in a folder beside the project, runs the command there, and returns the file `out` that it makes. */
function packed(project, files, command) {
  for (const [name, text] of Object.entries(files)) project.write(`../packing/${name}`, text);
  execSync(command, { cwd: project.path("../packing") });
  return readFileSync(project.path("../packing/out"));
}

/** A server for these paths, which notes each one that it has served. */
function serving(files, isAllowed = () => true) {
  const served = [];
  const answer = (request, response) => {
    const body = files[new URL(request.url, "http://any").pathname];
    if (!isAllowed(request)) return response.writeHead(401).end();
    if (body === undefined) return response.writeHead(404).end();
    served.push(request.url);
    return response.writeHead(200, { "content-type": /^<a /.test(body) ? "text/html" : "application/json" }).end(body);
  };
  return { served, answer };
}

/** A night passes with nothing about the network in its config, and nothing is refused. */
async function expectInvisible(project, files, config) {
  for (const [name, text] of Object.entries(files)) project.write(name, text);
  project.commit({ "notes.txt": "A change" });
  project.config(config);
  const run = await project.night({ a: {} });

  expect(run.warnings).toEqual([]);
}

const IMPORTS = `node -e 'assert(require("left") === 7)'`;

test.for([
  ["npm", "on loopback"],
  ["npm", "behind their proxy"],
  ["pnpm", "on loopback"],
  ["pnpm", "behind their proxy"],
])("%s installs from the person's own registry %s", async ([manager, where], { project }) => {
  withPrograms(project, manager);
  const manifest = { name: "left", version: "1.0.0" };
  const sources = { "package/package.json": JSON.stringify(manifest), "package/index.js": "module.exports = 7;" };
  const files = { "/left.tgz": packed(project, sources, "tar czf out package") };
  const { served, answer } = serving(files, ({ headers }) => headers.authorization === `Bearer ${TOKEN}`);
  const url =
    where === "on loopback" ? `http://127.0.0.1:${await listening(createServer(answer))}` : "https://npm.test";
  await personsProxy(project, ["npm.test"], answer);
  const dist = { tarball: `${url}/left.tgz`, integrity: `sha512-${hashOf(files["/left.tgz"], "sha512", "base64")}` };
  const time = { "1.0.0": "2020-01-01T00:00:00.000Z" };
  files["/left"] = JSON.stringify({
    name: "left",
    "dist-tags": { latest: "1.0.0" },
    versions: { "1.0.0": { ...manifest, dist } },
    time,
  });
  project.write(
    "../.npmrc",
    `registry=${url}/\n${url.replace(/^https?:/, "")}/:_authToken=${TOKEN}\ncafile=${project.env.SSL_CERT_FILE}\n`,
  );
  project.commit({
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ dependencies: { left: "1.0.0" } }),
  });
  await project.paste(`${manager} install`);
  served.length = 0;
  const setup = manager === "npm" ? "npm ci" : "pnpm install --frozen-lockfile";

  await expectInvisible(project, {}, { setup, test: IMPORTS });
  expect(served).toContain("/left.tgz");
});

test("pip installs from PyPI", async ({ project }) => {
  withPrograms(project);
  const sources = {
    "left.py": "value = 7\n",
    "left-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: left\nVersion: 1\n",
    "left-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "left-1.dist-info/RECORD": "",
  };
  const wheel = "/left-1-py3-none-any.whl";
  const { served, answer } = serving({
    "/simple/left/": `<a href="https://files.pythonhosted.org${wheel}">${wheel.slice(1)}</a>`,
    [wheel]: packed(project, sources, "python3 -m zipfile -c out left.py left-1.dist-info"),
  });
  await personsProxy(project, ["pypi.org", "files.pythonhosted.org"], answer);
  project.write("../.config/pip/pip.conf", `[global]\ncert = ${project.env.SSL_CERT_FILE}\n`);
  const setup = "python3 -m venv .venv && .venv/bin/pip install left";

  await expectInvisible(project, { ".gitignore": ".venv\n" }, { setup, test: ".venv/bin/python -c 'import left'" });
  expect(served).toContain(wheel);
});

test("Go fetches a module from its proxy", async ({ project }) => {
  withPrograms(project, "go");
  const module = "module example.com/left\n";
  const sources = { "example.com/left@v1.0.0/go.mod": module, "example.com/left@v1.0.0/left.go": "package left\n" };
  const zip = `python3 -c 'import sys, zipfile; z = zipfile.ZipFile("out", "w"); [z.write(f) for f in sys.argv[1:]]' example.com/*/*`;
  const { served, answer } = serving({
    "/example.com/left/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
    "/example.com/left/@v/v1.0.0.mod": module,
    "/example.com/left/@v/v1.0.0.zip": packed(project, sources, zip),
  });
  await personsProxy(project, ["proxy.golang.org"], answer);
  project.write("../.config/go/env", "GOSUMDB=off\nGOFLAGS=-modcacherw\n");
  project.commit({
    "go.mod": "module example.com/thing\n\ngo 1.19\n\nrequire example.com/left v1.0.0\n",
    "thing.go": 'package thing\n\nimport _ "example.com/left"\n',
  });
  await project.paste("go mod tidy");
  served.length = 0;

  await expectInvisible(project, {}, { test: "go build ./..." });
  expect(served).toContain("/example.com/left/@v/v1.0.0.zip");
});

test("Cargo fetches a crate from crates.io", async ({ project }) => {
  withPrograms(project, "cargo");
  const sources = {
    "left-1.0.0/Cargo.toml": '[package]\nname = "left"\nversion = "1.0.0"\n',
    "left-1.0.0/src/lib.rs": "",
  };
  const crate = packed(project, sources, "tar czf out left-1.0.0");
  const { served, answer } = serving({
    "/config.json": JSON.stringify({ dl: "https://static.crates.io/crates" }),
    "/le/ft/left": JSON.stringify({
      name: "left",
      vers: "1.0.0",
      deps: [],
      features: {},
      cksum: hashOf(crate, "sha256", "hex"),
    }),
    "/crates/left/1.0.0/download": crate,
  });
  await personsProxy(project, ["index.crates.io", "static.crates.io"], answer);
  project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup`;
  project.write(
    "../.cargo/config.toml",
    `[http]\ncainfo = "${project.env.SSL_CERT_FILE}"\nproxy = "${project.env.HTTPS_PROXY}"\n`,
  );
  project.commit({
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "thing"\nversion = "0.1.0"\n\n[dependencies]\nleft = "1"\n',
    "src/lib.rs": "",
  });
  await project.paste("cargo generate-lockfile");

  await expectInvisible(project, {}, { test: "cargo check --locked" });
  expect(served).toContain("/crates/left/1.0.0/download");
});

test("Maven fetches from Central, through the proxy that only its own settings name", async ({ project }) => {
  withPrograms(project, "mvn");
  const parent = "<groupId>test</groupId><artifactId>left</artifactId><version>1</version>";
  const pom = (inner) => `<project><modelVersion>4.0.0</modelVersion>${inner}<packaging>pom</packaging></project>`;
  const { served, answer } = serving({ "/maven2/test/left/1/left-1.pom": pom(parent) });
  await personsProxy(project, ["repo.maven.apache.org"], answer);
  const { port } = new URL(project.env.HTTPS_PROXY);
  Object.assign(project.env, { HTTPS_PROXY: undefined, http_proxy: undefined });
  const proxy = `<proxy><protocol>https</protocol><host>127.0.0.1</host><port>${port}</port></proxy>`;
  project.write("../.m2/settings.xml", `<settings><proxies>${proxy}</proxies></settings>`);
  await project.paste("keytool -importcert -noprompt -file ~/authority.pem -keystore ~/trust.jks -storepass changeit");
  project.env.MAVEN_OPTS = `-Djavax.net.ssl.trustStore=${project.folder}/trust.jks -Djavax.net.ssl.trustStorePassword=changeit`;

  await expectInvisible(
    project,
    { "pom.xml": pom(`<parent>${parent}</parent><artifactId>thing</artifactId>`) },
    { test: "mvn -B validate" },
  );
  expect(served).toContain("/maven2/test/left/1/left-1.pom");
});

test("a headless browser reaches the test's own server and a listed host", async ({ project }) => {
  withPrograms(project, "chromium");
  await personsProxy(project, ["cdn.test"], (_, response) => response.end("document.write('from the ' + 'CDN')"));
  const flags = [
    "--headless",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
  ];
  const args = [...flags, ...(process.getuid() === 0 ? ["--no-sandbox"] : []), "--dump-dom", "http://localhost:3000"];
  project.commit({
    "browse.cjs": `const page = '<!doctype html><script src="http://cdn.test/a.js"></script>';
      require("http").createServer((_, response) => response.end(page)).listen(3000, () =>
        require("child_process").execFile("chromium", ${JSON.stringify(args)}, (error, dom) => {
          console.log(error ?? dom);
          process.exit(dom.includes("from the CDN") ? 0 : 1);
        }));`,
  });

  await expectInvisible(project, {}, { test: "node browse.cjs", sandbox: { hosts: ["cdn.test"] } });
});

/** Debian's PostgreSQL, on a free port of loopback. It refuses to run as root. */
async function startPostgres() {
  const programs = execSync("ls -d /usr/lib/postgresql/*/bin | tail -n 1", { encoding: "utf8" }).trim();
  const folder = mkdtempSync(join(tmpdir(), "forge-postgres-"));
  chmodSync(folder, 0o777);
  const options = { cwd: folder, stdio: "ignore", ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
  const free = createServer();
  const port = await listening(free);
  free.close();
  execSync(`${programs}/initdb --no-sync --auth trust --username tester data`, options);
  const server = spawn(`${programs}/postgres`, ["-D", "data", "-p", port, "-k", folder], options);
  onTestFinished(async () => {
    server.kill("SIGINT");
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  });
  await expect.poll(() => existsSync(join(folder, `.s.PGSQL.${port}`))).toBe(true);
  return port;
}

test("doctor prints the line for a PostgreSQL on loopback, and with it a night passes", async ({ project }) => {
  withPrograms(project);
  const port = await startPostgres();
  const query = `psql -h localhost -p ${port} -U tester postgres -c 'select repeat($$x$$, 1000000)' | wc -c | grep 00`;
  project.config({ test: query });
  project.cards({ a: {} });
  const line = `sandbox: { ports: [${port}] }`;

  expect(await project.refused("run", "auto")).toContain(line);
  expect((await project.exits(1, "doctor")).stdout).toContain(`Add: ${line}`);
  await expectInvisible(project, {}, { test: query, sandbox: { ports: [port] } });
});
