// A network of its own for every agent and command. Every host in these tests is a server of the test's own, on loopback.

import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { listingOf, parseHost, parseListedHost } from "../../lib/rules/network.ts";
import { mayConnect } from "../../lib/sandbox/network/addresses.ts";
import { personsProxy as proxyFor } from "../../lib/sandbox/network/persons-proxy.ts";
import { proxyServer } from "../../lib/sandbox/network/proxy.ts";
import { SLOW, test } from "../support/project.js";
import { onLinux, sandboxed } from "../support/sandboxed.js";
import { listening, personsProxy } from "../support/servers.js";

const hello = (request, response) => response.end(`hello from ${request.headers.host}\n`);
const hostsOf = (asked) => [...new Set(asked.map(({ host }) => host))].sort();

test.for([
  ["API.Example.com.", { host: "api.example.com" }],
  ["https://user:pw@api.example.com:8443/v1/", { host: "api.example.com", port: 8443 }],
  [".example.com", { host: "*.example.com" }],
  ["*.example.com:443", { host: "*.example.com", port: 443 }],
  ["0x7f.1", { host: "127.0.0.1" }],
  ["[0:0::1]:5432", { host: "::1", port: 5432 }],
  ["a.*.com", undefined],
  ["*example.com", undefined],
  ["example.com:99999", undefined],
  ["10.0.0.0/8", undefined],
])("the listed host %j is %j", ([typed, route]) => {
  expect(parseListedHost(typed)).toEqual(route);
});

test.for([
  "evil.test\0.example.com",
  "evil.test%00.example.com",
  "evil.test#.example.com",
  "a@b.example.com",
  "a..b",
  "",
])("%j is no host", (name) => expect(parseHost(name)).toBeUndefined());

test.for([
  ["example.com", 443, undefined],
  ["a.b.example.com", 443, "by-wildcard"],
  ["notexample.com", 443, undefined],
  ["db.test", 5000, "by-name"],
  ["db.test", 5001, undefined],
  ["a.db.test", 5000, undefined],
])("%s:%i is listed %s", ([host, port, listing]) => {
  expect(listingOf([{ host: "*.example.com" }, { host: "db.test", port: 5000 }], { host, port })).toBe(listing);
});

test.for([
  ["127.0.0.2", ["by-name", "for-survey"]],
  ["::ffff:7f00:1", ["by-name", "for-survey"]],
  ["::", ["by-name", "for-survey"]],
  ["169.254.0.7", ["by-name"]],
  ["172.31.254.253", ["by-name", "for-survey", "by-wildcard"]],
  ["fd12::1", ["by-name", "for-survey", "by-wildcard"]],
  ["198.51.100.7", ["by-name", "for-survey", "by-wildcard", "as-public"]],
])("the address %s is open to a host that is listed %j", ([address, expected]) => {
  const family = address.includes(":") ? 6 : 4;
  const all = ["by-name", "for-survey", "by-wildcard", "as-public"];

  expect(all.filter((listing) => mayConnect(listing, { address, family }))).toEqual(expected);
});

test.for([
  ["corp.test", "npm.corp.test", false],
  [".corp.test, other.test", "corp.test", false],
  ["corp.test", "notcorp.test", true],
  ["corp.test:8080", "corp.test", true],
  ["198.51.100.0/24", "198.51.100.7", false],
  ["198.51.100.0/30,::1,bad/entry", "198.51.100.7", true],
  ["*", "any.test", false],
])("with NO_PROXY=%s, that %s goes through the person's proxy is %s", ([NO_PROXY, host, expected]) => {
  const proxy = proxyFor({ host, port: 443 }, true, undefined, { NO_PROXY, HTTPS_PROXY: "proxy.test:3128" });

  expect(proxy?.href).toBe(expected ? "http://proxy.test:3128/" : undefined);
});

test("even with every public host open, the proxy passes nothing to loopback, however that is spelt", async () => {
  let reached = 0;
  const port = await listening(createServer((_, response) => response.end(String(++reached))));
  const proxy = await listening(proxyServer({ routes: [{ host: "*" }], ports: [] }, () => {}));
  const statusOf = async (line) => {
    const socket = connect(proxy, "127.0.0.1");
    socket.write(`${line} HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n`);
    return (await text(socket)).split(" ")[1];
  };
  const names = ["localhost", "LOCALHOST.", "127.0.0.1", "2130706433", "0x7f.1", "0.0.0.0", "[::ffff:127.0.0.1]"];
  const lines = names.flatMap((name) => [`CONNECT ${name}:${port}`, `GET http://${name}:${port}/`]);

  expect(await Promise.all(lines.map(statusOf))).toEqual(lines.map(() => "403"));
  expect([await statusOf("GET /"), await statusOf("CONNECT localhost"), reached]).toEqual(["400", "400", 0]);
});

test("a host or a port that cannot be one is refused with its line", async ({ project }) => {
  project.write(".forge/config.yaml", "version: 1\nsandbox:\n  hosts:\n    - a.test, b.test\n    - a.*.test\n");
  expect((await project.forge("check")).text).toMatch(/config.yaml:\d: "a.\*.test" is no host/);
  project.write(".forge/config.yaml", "version: 1\nsandbox:\n  ports: [80]\n");
  expect((await project.forge("check")).text).toMatch(/config.yaml:3: [\s\S]*network: host/);
});

const SERVE_AND_ASK = (port) =>
  `node -e 'const server = http.createServer((_, r) => setTimeout(() => r.end(), 700)).listen(${port}, () => http.get("http://localhost:${port}", (r) => process.exit(r.statusCode - 200)))'`;

onLinux("four cards listen on one port at once, though the person's own server has it too", async ({ project }) => {
  project.useSandbox();
  const port = await listening(createServer(hello));
  const card = (id) => [id, { verify: [`test -f src/${id}.txt && ${SERVE_AND_ASK(port)}`] }];
  const run = await project.night(Object.fromEntries(["a", "b", "c", "d"].map(card)));

  expect([run.calls, run.warnings]).toEqual([12, []]);
});

onLinux("the person's dev server cannot answer for a card", async ({ project }) => {
  project.useSandbox();
  project.config({ review: { rounds: 1 } });
  let asked = 0;
  const port = await listening(createServer((_, response) => response.end(String(++asked))));
  const byProxy = `curl -fsS --noproxy '' http://localhost:${port}`;
  await project.night({ a: { verify: [`curl -fsS http://localhost:${port} || ${byProxy}`] } }, 1);

  expect([await project.states(), asked]).toEqual([{ a: "parked" }, 0]);
});

sandboxed(
  "only listed hosts are passed, through the person's proxy, and the report names the rest by card",
  async ({ project }) => {
    project.useSandbox();
    const asked = await personsProxy(project, ["a.listed.test", "registry.npmjs.org", "own.test"], hello);
    project.env.HTTPS_PROXY = project.env.HTTPS_PROXY.replace("//", "//tester:pr0xy%40Pw9@");
    project.write("../.npmrc", "registry=https://own.test/npm/\n# registry=https://old.test/\n");
    project.config({ sandbox: { hosts: ["*.listed.test"] } });
    project.agent({ b: { engineer: ({ work, sh }) => work() ?? void sh("! curl -fs https://agents.test") } });
    const passed = "https://a.listed.test http://b.listed.test https://registry.npmjs.org https://own.test";
    const run = await project.night({
      a: { verify: [`test -f src/a.txt && curl -fsS ${passed} && ! curl -fs https://old.test && ! env | grep pr0xy`] },
      b: {},
    });

    expect(hostsOf(asked)).toEqual(["a.listed.test", "b.listed.test", "own.test", "registry.npmjs.org"]);
    expect(asked[0].login).toBe(`Basic ${btoa("tester:pr0xy@Pw9")}`);
    // If b is staged first, the command of a runs once more, under its own name.
    expect(run.warnings.filter((warning) => !warning.startsWith("test -f")).toSorted()).toEqual([
      expect.stringMatching(/^a: .*refused old.test.*hosts: \[old.test\]/),
      expect.stringMatching(/^b: .*refused agents.test/),
    ]);
  },
);

sandboxed(
  "an unknown agent reaches any public host until hosts is set, and its checks never do",
  async ({ project }) => {
    project.useSandbox();
    const asked = await personsProxy(project, ["model.test"], hello);
    project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh("curl -fsS https://model.test") } });
    await project.night({ a: { verify: ["test -f src/a.txt && ! curl -fs https://check.test"] } });

    expect(hostsOf(asked)).toEqual(["model.test"]);
  },
);

sandboxed("a proxy that only the package settings name is used for those packages", async ({ project }) => {
  project.useSandbox();
  const asked = await personsProxy(project, ["registry.npmjs.org"], hello);
  project.write("../.npmrc", `https-proxy=${project.env.HTTPS_PROXY}\nfund=false\n`);
  Object.assign(project.env, { HTTPS_PROXY: undefined, http_proxy: undefined });
  project.config({ test: "curl -fsS https://registry.npmjs.org && grep fund ~/.npmrc && ! grep proxy ~/.npmrc" });
  await project.ok("doctor");

  expect(hostsOf(asked)).toEqual(["registry.npmjs.org"]);
});

sandboxed(
  "git's own proxy serves the listed hosts, and a failure says why a host was not reached",
  async ({ project }) => {
    project.useSandbox();
    const asked = await personsProxy(project, ["git.test"], hello);
    project.git(`config --global http.proxy ${project.env.HTTPS_PROXY.replace("//", "//tester:bare%sign@")}`);
    Object.assign(project.env, { HTTPS_PROXY: undefined, http_proxy: undefined });
    project.config({ test: "curl -fsS https://git.test", sandbox: { hosts: ["git.test"] } });
    await project.ok("doctor");
    expect(asked[0].login).toBe(`Basic ${btoa("tester:bare%sign")}`);

    const closing = await listening(createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 407 No\r\n\r\n")));
    project.env.HTTPS_PROXY = `http://127.0.0.1:${closing}`;
    project.config({ test: "curl -fs https://git.test", sandbox: { hosts: ["git.test"] } });
    expect((await project.exits(1, "doctor")).stdout).toContain("cannot reach git.test:443: your proxy answered 407");
  },
);

sandboxed("an agent that has outlived forge still has its way out", SLOW, async ({ project }) => {
  project.useSandbox();
  await personsProxy(project, ["model.test"], hello);
  project.agent({
    a: {
      engineer: async ({ flag, until, sh, write }) => {
        await (flag("working") ?? until("alone"));
        write("src/a.txt", sh("curl -fsS https://model.test"));
        flag("done");
      },
    },
  });
  project.cards({ a: {} });
  const first = project.forge("run", "auto");
  await project.flagged("working");
  first.child.kill("SIGKILL");
  await first;
  project.flag("alone");
  await project.flagged("done");
  await project.paste("forge unlock && forge run auto");

  expect([project.git("show forge/card/a:src/a.txt"), project.calls("engineer").length]).toEqual([
    "hello from model.test",
    1,
  ]);
});

onLinux("a run refuses with what it has seen, and doctor prints every line at once", SLOW, async ({ project }) => {
  project.useSandbox();
  const asked = await personsProxy(project, ["one.test", "two.test"], hello);
  const [service, taken] = [await listening(createServer(hello)), await listening(createServer(hello))];
  const command = `curl -fsS https://one.test && curl -fsS https://two.test localhost:${service} && ${SERVE_AND_ASK(taken)}`;
  project.config({ test: command, sandbox: { hosts: ["kept.test"] } });
  project.cards({ a: {} });

  expect(await project.refused("run", "auto")).toMatch(/refused one.test[\s\S]*forge doctor/);
  expect(asked).toEqual([]);
  const { stdout } = await project.exits(1, "doctor");
  expect(stdout).toContain(`sandbox: { hosts: [kept.test, one.test, two.test], ports: [${service}] }`);
  await project.refused("run", "auto");
  project.config({ test: command, sandbox: { hosts: ["one.test", "two.test"], ports: [service] } });
  await project.paste("forge run autonomy && forge land 1 && git push");
});

onLinux(
  "a tool that ignores the proxy gets a refusal before the night that names network: host",
  SLOW,
  async ({ project }) => {
    project.useSandbox();
    const port = await listening(createServer(hello), "127.0.0.2");
    const command = `node -e 'http.get("http://127.0.0.2:${port}", { agent: new http.Agent() }, () => process.exit(0))'`;
    project.config({ test: command });
    project.cards({ a: {} });

    expect(await project.refused("run", "auto")).toContain("network: host");
    expect((await project.exits(1, "doctor")).stdout).toContain("Add: sandbox: { network: host }");
    expect(project.calls()).toEqual([]);
    project.config({ test: command, sandbox: { network: "host" } });
    await project.ok("run", "auto");
  },
);

onLinux("nothing of forge is left inside for a test to trip over", async ({ project }) => {
  project.useSandbox();
  await personsProxy(project, ["pypi.org"], hello);
  project.config({ test: "! pgrep -x node && curl -fsS https://pypi.org && test ! -e /dev/fd/4" });

  await project.ok("doctor");
});
