// What a person is told when the sandbox's network is in the way.

import type { Config } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Destination } from "../rules/network.ts";
import { isLoopback, LOWEST_PORT, withBrackets } from "../rules/network.ts";
import { listed } from "../rules/text.ts";

export const HOST_NETWORK_LINE = "sandbox: { network: host }";

const nameOf = ({ host, port }: Destination) => (isLoopback(host) ? `port ${port} of this machine` : host);

export const destinationsText = (destinations: readonly Destination[]): string =>
  listed(unique(destinations.map(nameOf)), 20);

/** The line of the config that allows these. It keeps what `present` lists already. */
export function allowingLine(
  destinations: readonly Destination[],
  present: Partial<Pick<Config["sandbox"], "hosts" | "ports">> = {},
): string {
  const ports = destinations.filter(({ host }) => isLoopback(host)).map(({ port }) => port);
  if (ports.some((port) => port < LOWEST_PORT)) return HOST_NETWORK_LINE;
  const hosts = destinations.filter(({ host }) => !isLoopback(host)).map(({ host }) => withBrackets(host));
  const quoted = unique([...(present.hosts ?? []), ...hosts]).map((host) =>
    /^[\w.-]+$/.test(host) ? host : `"${host}"`,
  );
  const keys = [
    hosts.length > 0 && `hosts: [${quoted.join(", ")}]`,
    ports.length > 0 && `ports: [${unique([...(present.ports ?? []), ...ports]).join(", ")}]`,
  ];
  return `sandbox: { ${keys.filter(Boolean).join(", ")} }`;
}

export const refusalText = (...destinations: Destination[]): string =>
  `The sandbox refused ${destinationsText(destinations)}. To allow it, add to what .forge/config.yaml has: ${allowingLine(destinations)}`;

export const ONLY_A_SERVICE =
  "Of this machine, list only a service that no card changes, such as a database. A dev server of yours would answer in place of the card's code.";

export const IGNORES_THE_PROXY = `The sandbox's only way out is a proxy, which tools such as ssh and Node 20's fetch ignore. For those, set ${HOST_NETWORK_LINE}`;
