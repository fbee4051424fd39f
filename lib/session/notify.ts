import { cleanEnvironment } from "../git/git.ts";
import { shell } from "../os/child.ts";
import { runCommand } from "../os/command.ts";
import { oneLine, tail } from "../rules/text.ts";
import type { Session } from "./session.ts";

const TIMEOUT_MS = 30_000;

/** The facts go to its stdin, never into its command line. Its failure is mentioned, and changes nothing. */
export async function notify(
  { runner, say }: Session,
  facts: { event: "parked" | "run-ended" } & Record<string, unknown>,
): Promise<void> {
  const { repo, config, variables } = runner;
  if (!config.notify) return;
  const env = { ...cleanEnvironment(), ...variables };
  const { ok, output } = await runCommand(shell(config.notify), {
    cwd: repo.root,
    env,
    input: `${JSON.stringify(runner.secrets.clean(facts))}\n`,
    timeoutMs: TIMEOUT_MS,
  });
  if (!ok) say(`The notify command failed: ${oneLine(tail(output, 200))}`);
}
