// What the sandbox keeps in and out. Everything that these tests try to reach is a file or a server of their own.
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { AGENT, SLOW, test } from "../support/project.js";

import { onLinux, sandboxed } from "../support/sandboxed.js";

/** The engineer runs the script, and its work is what that printed. */
async function engineerSees(project, script) {
  project.write("../shared/probe.sh", script);
  project.agent({
    a: {
      engineer: ({ sh, write }) => write("src/a.txt", `seen: ${sh('sh "$TEST_FOLDER/probe.sh" 2>/dev/null; true')}`),
    },
  });
  await project.night({ a: {} });
  return project.git("show forge/card/a:src/a.txt");
}

sandboxed(
  "an agent can neither read nor write the home, the checkout, or forge's and git's own files",
  async ({ project }) => {
    project.useSandbox();
    project.write("../.ssh/key", "planted\n");
    project.write("notes.txt", "planted\n");
    project.git("config http.extraheader planted");
    const { folder, root } = project;
    const seen = await engineerSees(
      project,
      `cat ${folder}/.ssh/key ~/.ssh/key ${root}/notes.txt; grep -h planted ${root}/.git/config; git config http.extraheader
    ls ${root}/.git/forge/journal.jsonl; grep -la TEST_FOLDER=${folder}/shared /proc/${process.pid}/environ
    for file in ${root}/notes.txt ${folder}/new ${root}/.git/hooks/pre-push; do echo lost > $file && echo wrote $file; done
    git config core.hooksPath /dev/null; git update-ref refs/heads/main $(git commit-tree -m x HEAD^{tree})
    touch src/new && git add src/new && git status --short && git rm -qf src/new`,
    );

    expect(seen).toBe("seen: \nA  src/new");
    expect([project.read("notes.txt"), project.has("../new")]).toEqual(["planted\n", false]);
    expect(project.git("config core.hooksPath || git log --format=%s --max-parents=0 main")).toBe("Start");
    expect(await project.json("show", "a")).toMatchObject({ isolation: "sandbox" });
  },
);

onLinux("a reviewer cannot write, and finds nothing that the engineer left in its home", async ({ project }) => {
  project.useSandbox();
  project.agent({
    a: {
      engineer: ({ work, sh }) => work() ?? void sh("echo x > ~/note; echo x > /tmp/note"),
      reviewer: ({ sh }) => void sh("test ! -e ~/note && test ! -e /tmp/note && ! touch src/b.txt"),
    },
  });
  await project.night({ a: { verify: ["test ! -e ~/note && touch /tmp/mine", "test -e /tmp/mine"] } });

  expect(await project.states()).toEqual({ a: "staged" });
});

sandboxed(
  "setup gets the package managers' credentials, and checks get only those that the config names",
  async ({ project }) => {
    project.useSandbox();
    project.write("../.npmrc", "//registry.example/:_authToken=made-up-token\n");
    Object.assign(project.env, {
      NPM_TOKEN: "made-up-for-setup",
      DB_PASS: "made-up-db",
      OTHER_SECRET: "made-up-other",
    });
    project.config({
      setup: 'grep -q made-up ~/.npmrc && test -n "$NPM_TOKEN" && test -z "$OTHER_SECRET"',
      test: '! grep made-up ~/.npmrc && test -z "$NPM_TOKEN$OTHER_SECRET" && test -n "$DB_PASS"',
      sandbox: { env: ["DB_PASS"] },
    });
    await project.landed({ a: {} });

    await project.paste("git push");
  },
);

sandboxed("a command that fails on what is withheld names the setting that opens it", async ({ project }) => {
  project.useSandbox();
  project.write("../data/input.txt", "x");
  project.env.API_KEY = "made-up-key";
  const test_ = `cat ~/data/input.txt && echo x > ${project.folder}/data/output.txt && : \${API_KEY?}`;
  const sandbox = {};
  project.cards({ a: {} });
  for (const [key, value, advice] of [
    ["read", "~/data", "keeps ~/data/input.txt from this command. sandbox.read"],
    ["write", "~/data", "keeps ~/data/output.txt from being written. sandbox.write"],
    ["env", "API_KEY", "API_KEY is withheld as a secret. sandbox.env"],
  ]) {
    project.config({ test: test_, sandbox });
    expect(await project.refused("run", "auto")).toContain(advice);
    sandbox[key] = [value];
  }
  project.config({ test: test_, sandbox });
  await project.ok("run", "auto");
});

onLinux(
  "checks reach a local server only if it is listed or the network is the host's, and never a socket",
  async ({ project }) => {
    project.useSandbox();
    const servers = [0, project.path("../daemon.sock")].map((at) =>
      createServer((socket) => socket.end()).listen(...(at === 0 ? [0, "127.0.0.1"] : [at])),
    );
    await Promise.all(servers.map((server) => once(server, "listening")));
    onTestFinished(() => servers.map((server) => server.close()));
    const connect = (to) => `node -e 'net.connect(${to}).resume()'`;
    const [port, socket] = [
      connect(`${servers[0].address().port}, "127.0.0.1"`),
      connect(JSON.stringify(servers[1].address())),
    ];

    const ports = [servers[0].address().port];
    for (const [sandbox, expected] of [
      [{}, `! ${port}`],
      [{ ports }, port],
      [{ network: "host" }, port],
      [{ network: "none", ports }, `! ${port}`],
    ]) {
      project.config({ test: `${expected} && ! ${socket}`, sandbox });
      await project.ok("doctor");
    }
  },
);

sandboxed("a toolchain under the home, a commit hook and a download cache all work", async ({ project }) => {
  project.useSandbox();
  project.write("../.tools/v1/bin/tool", '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"', 0o755);
  project.write("../.tools/v1/lib/data", "formatted\n");
  await project.paste("mkdir -p ~/.local/bin && ln -s ~/.tools/v1/bin/tool ~/.local/bin/ && echo x > ~/.local/private");
  project.env.PATH += `:${project.folder}/.local/bin`;
  project.write(
    ".git/hooks/pre-commit",
    '#!/bin/sh\n[ -z "$FORGE_CARD" ] || { tool > src/$FORGE_CARD.txt && git add src; }',
    0o755,
  );
  project.config({ setup: "touch ~/.npm/downloaded", test: `test ! -e ${project.folder}/.local/private` });
  await project.night({ a: { verify: ["grep formatted src/a.txt"] } });

  project.config({ test: "test -e ~/.npm/downloaded" });
  await project.ok("verify", "1", "--fresh");
  expect(project.has("../.npm")).toBe(false);
});

sandboxed("a daemon's socket beside a folder on PATH is not shown with it", async ({ project }) => {
  project.useSandbox();
  project.write("../.engine/bin/tool", "#!/bin/sh\n", 0o755);
  const server = createServer().listen(project.path("../.engine/s"));
  onTestFinished(() => server.close());
  project.env.PATH += `:${project.folder}/.engine/bin`;
  project.config({ test: `tool && test ! -e ${project.folder}/.engine/s` });

  await project.ok("doctor");
});

sandboxed("a hook sees the repository's own settings and a branch, and no login", async ({ project }) => {
  project.useSandbox();
  project.git("config hooks.banned word && git config tool.apiToken planted && git config http.extraheader planted");
  const script = "git symbolic-ref --short HEAD; git config hooks.banned; git config --list | grep planted";
  project.write(".git/hooks/commit-msg", `#!/bin/sh\n{ ${script}; } >> "$1"; true`, 0o755);
  await project.night({ a: {} });

  expect(project.git("log -1 --format=%B forge/wave-1").trim()).toBe("Do a\n\nForge-Card: a\nforge/card/a\nword");
});

sandboxed(
  "an agent in the sandbox outlives a crash, and reports its cost when it is interrupted",
  async ({ project }) => {
    project.useSandbox();
    project.agent({
      a: {
        engineer: ({ flag, until, raw }) => {
          process.on("SIGINT", () => setTimeout(() => raw('{"cost_usd":0.7}'), 200));
          return flag("working") ?? until("never");
        },
      },
    });
    project.cards({ a: {} });
    const first = project.forge("run", "auto");
    await project.flagged("working");
    first.child.kill("SIGKILL");
    await first;
    await project.ok("unlock");
    const second = project.forge("run", "auto", "--json");
    await expect.poll(second.output).toContain("a: round 1: engineer");
    second.child.kill("SIGINT");

    expect(JSON.parse((await second).stdout)).toMatchObject({ calls: 1, cost_usd: 0.7 });
  },
);

test.runIf(process.platform === "linux").for([
  ["cannot start", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1", "does not start"],
  ["confines nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "lets a command write outside"],
])(
  "where the sandbox %s, a run refuses, and a person's own commands work",
  SLOW,
  async ([, script, why], { project }) => {
    await project.landed({ first: {} });
    project.useSandbox();
    project.write("../bin/bwrap", `#!/bin/sh\n${script}`, 0o755);
    project.config({ test: "true", agents: { default: AGENT } });
    project.cards({ a: { wave: 2 } });

    expect(await project.refused("run", "auto")).toMatch(
      new RegExp(`${why}[\\s\\S]*install bubblewrap[\\s\\S]*forge.sandbox off`),
    );
    expect((await project.exits(1, "doctor")).stdout).toMatch(/Ubuntu 24.04[\s\S]*container/);
    project.write(`${(await project.json("start", "a")).path}/src/a.txt`, "mine\n");
    await project.paste("forge finish a && forge merge a && forge land 2 && git push");
    expect((await project.json("show", "a")).isolation).toBe("none");
    project.git("reset -q --hard origin/main~3");
    expect((await project.paste("git pull")).stderr).toContain("No commands were run");
  },
);
