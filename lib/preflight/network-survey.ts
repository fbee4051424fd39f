// For `forge doctor`: finding out what a project's commands need of the network. Only base's code runs, so everything
// may be let through and noted, and a person gets all the lines to add at once.

import { lines } from "../messages/layout.ts";
import { allowingLine, destinationsText, HOST_NETWORK_LINE, ONLY_A_SERVICE } from "../messages/network.ts";
import type { Destination } from "../rules/network.ts";
import { isLoopback, LOWEST_PORT } from "../rules/network.ts";
import type { Problem } from "../rules/refusal.ts";
import { SAYS_TAKEN } from "../sandbox/denials.ts";
import { leadsHere } from "../sandbox/network/addresses.ts";
import { listeningPorts } from "../sandbox/network/listeners.ts";
import { CONFIG } from "../store/layout.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { hasListedNetwork } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";

async function survey(runner: CommandRunner, base: string, commands: readonly string[], ports: number[]) {
  const used: Destination[] = [];
  const open = {
    ...runner,
    survey: { ports },
    noteUnlisted: (_: string, some: readonly Destination[]) => used.push(...some),
  };
  const [failed] = failedOf(await checkInCleanRoom(open, base, [commands], { once: true, fresh: true }));
  return { failed, used };
}

/** The tests may start a server of their own on a port that is taken on the machine, so then only the used ports are tried. */
async function surveyAllPorts(runner: CommandRunner, base: string, commands: readonly string[]) {
  const ports = listeningPorts().filter((port) => port >= LOWEST_PORT);
  const first = await survey(runner, base, commands, ports);
  const output = first.failed?.output ?? "";
  if (!SAYS_TAKEN.test(output)) return first;
  const clashes =
    output
      .split("\n")
      .filter((line) => SAYS_TAKEN.test(line))
      .join()
      .match(/\d+/g)
      ?.map(Number) ?? [];
  const isUsed = (port: number) => first.used.some((destination) => destination.port === port);
  const isNamed = ports.some((port) => clashes.includes(port));
  return survey(
    runner,
    base,
    commands,
    ports.filter((port) => (isNamed ? !clashes.includes(port) : isUsed(port))),
  );
}

/** For commands that fail in the sandbox. Returns nothing if no opening of the network makes them pass. */
export async function networkProblem(
  runner: CommandRunner,
  base: string,
  commands: readonly string[],
  failing: string,
): Promise<Problem | undefined> {
  const { config } = runner;
  if (!hasListedNetwork(runner)) return undefined;
  const { failed, used } = await surveyAllPorts(runner, base, commands);
  if (!failed && used.length === 0) return undefined;
  const reachesThisMachine = (await Promise.all(used.map(({ host }) => leadsHere(host)))).includes(true);
  const hasUnknownAgent = Object.values(config.agents).some(({ use }) => ["acp", "plain", "command"].includes(use));
  const closesAgentsWay = hasUnknownAgent && !config.sandbox.hosts && used.some(({ host }) => !isLoopback(host));
  if (!failed)
    return {
      file: CONFIG,
      problem: `${failing} passes only if it can reach ${destinationsText(used)}.`,
      cure: lines(
        `Add: ${allowingLine(used, config.sandbox)}`,
        reachesThisMachine && ONLY_A_SERVICE,
        closesAgentsWay && "Once hosts is set, it holds for your agent too, so add the hosts of its provider as well.",
      ),
    };

  const onHost = { ...runner, config: { ...config, sandbox: { ...config.sandbox, network: "host" as const } } };
  if (failedOf(await checkInCleanRoom(onHost, base, [commands], { once: true, fresh: true })).length > 0)
    return undefined;
  return {
    file: CONFIG,
    problem: `${failed.command} passes only on this machine's own network. It may use a tool that ignores the sandbox's proxy, such as ssh or Node 20's fetch, or expect that there is no proxy.`,
    cure: `Add: ${HOST_NETWORK_LINE}`,
  };
}
