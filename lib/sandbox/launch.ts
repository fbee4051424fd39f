import { hostname } from "node:os";
import { toolVariables } from "../ecosystems/all.ts";
import type { Network } from "./network/network.ts";
import type { NetworkPlan } from "./network/plan.ts";
import { namesAProxy } from "./network/routes.ts";
import { IS_MAC } from "./policy.ts";

// A child as it is about to be started. forge starts a command from this, and a call's wrapper starts an agent.

export interface Launch {
  /** The sandbox's own command, which is empty when that is off. */
  sandbox: readonly string[];
  argv: readonly string[];
  env: Record<string, string>;
  network: NetworkPlan;
}

/** A server that a test starts is inside, also under the machine's name. Some tools fail on `[::1]` in this list. */
function notByProxy({ routes = [] }: NetworkPlan): string {
  const own = hostname().toLowerCase();
  // An entry stands for all the names under it too, and a machine may well be called `dev`.
  const isDomain = routes.some(({ host }) => host === own || host.endsWith(`.${own}`));
  return ["localhost", "127.0.0.1", "::1", "0.0.0.0", ".localhost", ...(isDomain ? [] : [own])].join();
}

/** Some tools read only the small letters, and some only the capitals. */
const inBothCases = (variables: Record<string, string>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => [
      [name, value],
      [name.toUpperCase(), value],
    ]),
  );

function networkVariables({ env, network }: Launch, { proxyPort, relayPort }: Network): Record<string, string> {
  if (network.isPrivate || proxyPort) {
    const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !namesAProxy(name)));
    const proxy = `http://127.0.0.1:${proxyPort}`;
    return {
      ...kept,
      ...(proxyPort && inBothCases({ http_proxy: proxy, https_proxy: proxy, no_proxy: notByProxy(network) })),
    };
  }
  // The person's own proxy cannot reach the relay.
  const exempt = env.no_proxy || env.NO_PROXY;
  if (!relayPort || exempt === "*") return env;
  return { ...env, ...inBothCases({ no_proxy: exempt ? `${exempt},127.0.0.1` : "127.0.0.1" }) };
}

/** The whole command and its variables, once the ports of its network are known. */
export function commandOf(launch: Launch, network: Network): { argv: string[]; env: Record<string, string> } {
  const env = networkVariables(launch, network);
  const inside = {
    env,
    home: env.HOME ?? "",
    tmp: env.TMPDIR ?? "",
    isMac: IS_MAC,
    node: Number.parseInt(process.versions.node, 10),
    proxyPort: network.proxyPort,
  };
  return {
    argv: [...launch.sandbox, ...network.entry, ...launch.argv],
    env: launch.sandbox.length > 0 ? { ...env, ...toolVariables(inside) } : env,
  };
}
