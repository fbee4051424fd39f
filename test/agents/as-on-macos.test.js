// forge's own ways on macOS, played on Linux: no private loopback or /tmp, and the login in the Keychain. A stand-in turns
// the profile into bubblewrap's mounts, so this says nothing of the profile's syntax, its network filters or Mach services.
import { createHash } from "node:crypto";
import { expect } from "vitest";
import { AGENT, test } from "../support/project.js";
import { LOGIN_FILES, withProvider } from "./provider.js";
import { program, usualMoves } from "./support.js";

const SANDBOX_EXEC = `#!/usr/bin/env node
const [, , , profile, ...command] = process.argv;
const rules = [...profile.matchAll(/^\\((\\w+) file-read\\* \\(subpath (".*")\\).*\\n\\((\\w+) file-write/gm)];
const mounts = rules.map(([, read, quoted, write]) => [read, JSON.parse(quoted), write]);
const args = mounts.flatMap(([read, path, write]) =>
  read === "deny" ? ["--tmpfs", path] : [write === "allow" ? "--bind" : "--ro-bind", path, path]);
const closed = mounts.flatMap(([read, path]) => (read === "deny" ? ["--remount-ro", path] : []));
const links = ["bin", "lib", "lib64"].flatMap((name) => ["--symlink", "usr/" + name, "/" + name]);
const all = ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", ...args, ...links, ...closed, "--", ...command];
process.exit(require("child_process").spawnSync("/usr/bin/bwrap", all, { stdio: "inherit" }).status);
`;

test.runIf(process.platform === "linux")(
  "a night runs on a login that only the wrapper reads from the Keychain",
  async ({ project }) => {
    project.useSandbox();
    const provider = await withProvider(project, (turn) => [{ shell: "sh look.sh" }, ...usualMoves(turn)]);
    const [loginFile] = LOGIN_FILES.claude;
    provider.logIn("claude", 3600);
    project.write("../keychain", project.read(loginFile));
    project.remove(loginFile);
    const folder = `${project.folder}/.claude-work`;
    const item = `Claude Code-credentials-${createHash("sha256").update(folder).digest("hex").slice(0, 8)}`;
    const security = `case "$*" in *"-w -s ${item}") cat ${project.folder}/keychain;; *"-s ${item}") ;; *) exit 44;; esac`;
    project.write("../bin/security", `#!/bin/sh\n${security}`, 0o755);
    project.write("../bin/sandbox-exec", SANDBOX_EXEC.replace("/usr/bin/env node", process.execPath), 0o755);
    project.write("../bin/darwin.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" });');
    Object.assign(project.env, {
      CLAUDE_CONFIG_DIR: folder,
      NODE_OPTIONS: `--require ${project.folder}/bin/darwin.cjs`,
    });
    project.commit({ "look.sh": `echo "$TMPDIR $CLAUDE_CODE_TMPDIR"; security find-generic-password -w -s '${item}'` });
    project.config({ test: "true", agents: { default: AGENT, engineer: { use: "claude", run: program("claude") } } });
    await project.ok("doctor");
    await project.night({
      a: { verify: ["test -f src/a.txt && test -d ~/Library/Caches/pip && ! curl -fs https://gateway.test"] },
    });

    const [seen] = provider.turns.at(-1).results;
    expect(seen).toMatch(/(\/tmp\/forge-\d+\/forge-\w+) \1/);
    expect(seen).not.toContain("refresh-");
    expect([...new Set(provider.asked.map(({ host }) => host))]).toEqual(["api.anthropic.com"]);
  },
);
