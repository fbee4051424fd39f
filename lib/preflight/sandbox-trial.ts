// Whether ordinary tools work in the sandbox, and whether its network is closed. The quick canary shows only that files
// are kept in and out. This one runs under a check's real policy, so that it tells the truth on any machine.

import { existsSync } from "node:fs";
import { version } from "../os/build.ts";
import { shell } from "../os/child.ts";
import type { Problem } from "../rules/refusal.ts";
import { oneLine, shellQuote } from "../rules/text.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { runIn } from "../worktrees/commands.ts";
import { withWorktree } from "../worktrees/lifecycle.ts";

/** Some shells put a here-document in a pipe if it is short, and in a file if not. */
const hereDocument = (program: string) => `${program} -c 'cat <<END\n$(printf "%70000s" x)\nEND' >/dev/null`;

/** It runs in TMPDIR, so that a socket there has a short path. */
const node = (script: string) =>
  `cd "$TMPDIR" && NODE_OPTIONS= ${shellQuote(process.execPath)} -e ${shellQuote(script)}`;

/** On loopback and on a socket, as tests do. */
const SERVES = `for (const where of [{ port: 0, host: "127.0.0.1" }, { path: "canary.sock" }]) {
  const server = net.createServer((socket) => { socket.end(); server.close(); });
  server.listen(where, () => net.connect({ ...where, port: server.address().port }).resume());
}
`;

/** Connecting a UDP socket sends nothing. The address is one of those that are kept for examples. */
const IS_CLOSED = `const socket = dgram.createSocket("udp4").on("error", () => process.exit(0));
socket.connect(9, "192.0.2.1", (error) => process.exit(error ? 0 : 1));`;

function stepsFor({ config }: CommandRunner): Record<string, string> {
  const shells = ["/bin/sh", "/bin/bash", "/bin/zsh"].filter((program) => existsSync(program));
  return {
    "make a temporary file": 'file=$(mktemp) && rm "$file"',
    // Claude Code is told to use TMPDIR, Codex and Gemini CLI use their home, and others go straight to /tmp.
    "make an agent's own temporary folder":
      'for at in "$TMPDIR" "$HOME" /tmp; do mkdir "$at/canary-$FORGE_PROCESS" && rmdir "$at/canary-$FORGE_PROCESS" || exit; done',
    ...Object.fromEntries(shells.map((program) => [`read a here-document in ${program}`, hereDocument(program)])),
    "use git": "git config --list >/dev/null && git cat-file -e HEAD",
    "start a server in Node, and connect to it": node(SERVES),
    ...(config.sandbox.network !== "host" && { "be kept from the network outside": node(IS_CLOSED) }),
  };
}

export async function sandboxProblems(runner: CommandRunner, base: string): Promise<Problem[]> {
  if (runner.isolation.is !== "sandbox") return [];
  const steps = Object.entries(stepsFor(runner));
  const script = steps.map(([, command], index) => `said=$({ ${command}\n} 2>&1) || echo "step ${index}:" $said`);
  const { ok, output } = await withWorktree(runner, { start: base }, (worktree) =>
    runIn(runner, worktree, shell(`set -f\n${script.join("\n")}`), { name: "the sandbox's canary", as: "check" }),
  );
  const failures = [...output.matchAll(/^step (\d+):(.*)/gm)].map(
    ([, index, said = ""]) => `A command in the sandbox cannot ${steps[Number(index)]?.[0]}. ${oneLine(said)}`,
  );
  if (!ok) failures.push(`No command starts in the sandbox. ${oneLine(output)}`);
  const cure = `If that names a path, list it under sandbox.read or sandbox.write. Otherwise please report it, for forge ${version()} on ${process.platform}. To go on without a sandbox: git config forge.sandbox off`;
  return failures.map((problem) => ({ problem: problem.trim(), cure }));
}
