// Which proxy of the person's a host is reached through. The variables are read as curl reads them.

import { isIP } from "node:net";
import { peek } from "../../os/files.ts";
import type { Destination } from "../../rules/network.ts";
import { isLoopback, parseListedHost } from "../../rules/network.ts";
import { subnets } from "./addresses.ts";

const variable = (env: NodeJS.ProcessEnv, name: string) => env[name] || env[name.toUpperCase()] || "";

/** A name stands for itself and for all under it. */
function exempts(entry: string, { host, port }: Destination): boolean {
  const version = isIP(entry.split("/")[0] ?? "");
  const holdsHost = () => subnets(entry).check(host, version === 6 ? "ipv6" : "ipv4");
  if (version) return isIP(host) === version && peek(holdsHost) === true;
  const route = parseListedHost(entry);
  const name = route?.host.replace(/^\*\./, "");
  return name === "*" || ((route?.port ?? port) === port && (host === name || host.endsWith(`.${name}`)));
}

/** `fallback` is the one that a tool's own settings name. */
export function personsProxy(
  destination: Destination,
  isSecure: boolean,
  fallback?: string,
  env = process.env,
): URL | undefined {
  const entries = variable(env, "no_proxy").split(/[\s,]+/);
  if (isLoopback(destination.host) || entries.some((entry) => entry && exempts(entry, destination))) return undefined;
  const named = variable(env, isSecure ? "https_proxy" : "http_proxy") || variable(env, "all_proxy") || fallback;
  const url = named?.includes("://") ? named : `http://${named}`;
  return named && URL.canParse(url) ? new URL(url) : undefined;
}
