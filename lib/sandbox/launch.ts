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

const NOT_BY_PROXY = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";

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
      ...(proxyPort && inBothCases({ http_proxy: proxy, https_proxy: proxy, no_proxy: NOT_BY_PROXY })),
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
  const inside = { env, home: env.HOME ?? "", tmp: env.TMPDIR ?? "", isMac: IS_MAC, proxyPort: network.proxyPort };
  return {
    argv: [...launch.sandbox, ...network.entry, ...launch.argv],
    env: launch.sandbox.length > 0 ? { ...env, ...toolVariables(inside) } : env,
  };
}
