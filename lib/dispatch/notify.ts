import { oneLine, tail } from "../rules/text.ts";
import { shell } from "../system/child.ts";
import { runCommand } from "../system/command.ts";
import { cleanEnvironment } from "../system/git.ts";
import type { Session } from "./session.ts";

const TIMEOUT_MS = 30_000;

/** The facts go to its stdin, never into its command line. Its failure is mentioned, and changes nothing. */
export async function notify(
  { shop, say }: Session,
  facts: { event: "parked" | "run-ended" } & Record<string, unknown>,
): Promise<void> {
  const { repo, config, variables } = shop;
  if (!config.notify) return;
  const env = { ...cleanEnvironment(), ...variables };
  const { ok, output } = await runCommand(shell(config.notify), {
    cwd: repo.root,
    env,
    input: `${JSON.stringify(facts)}\n`,
    timeoutMs: TIMEOUT_MS,
  });
  if (!ok) say(`The notify command failed: ${oneLine(tail(output, 200))}`);
}
