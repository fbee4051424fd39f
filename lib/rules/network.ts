// Which hosts a child may reach, and how a host is written.

export interface Destination {
  /** A name in lower case, or an IP address without brackets. */
  host: string;
  port: number;
}

/** One entry of the list that the proxy passes. */
export interface Route {
  /** A name, an address, `*.example.com` for every name under that one, or `*` for every public host. */
  host: string;
  /** Without one, any port. */
  port?: number;
  /** The proxy that the person's package settings name for it. */
  via?: string;
}

/** Only root may listen below this port, so none of those can be brought into a sandbox. */
export const LOWEST_PORT = 1024;

export const isLoopback = (host: string): boolean => /^(localhost|127\.0\.0\.1|0\.0\.0\.0|::1?)$/.test(host);

/** The ports to bring in, for those routes that lead to the machine's loopback. */
export const loopbackPorts = (routes: readonly Route[]): number[] =>
  routes.flatMap(({ host, port = 0 }) => (isLoopback(host) && port >= LOWEST_PORT ? port : []));

export const withBrackets = (host: string): string => (host.includes(":") ? `[${host}]` : host);

const HOST_AND_PORT = /^((?:[\w-]+\.)*[\w-]+\.?|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;
const LONGEST_NAME = 253;

/**
 * Takes nothing but a plain name or address. What it returns is both judged and connected to, so no other program can
 * read the name in another way. `0x7f.1` comes back as `127.0.0.1`.
 */
export function parseHost(text: string): Route | undefined {
  const [, name, port] = HOST_AND_PORT.exec(text) ?? [];
  if (!name || name.length > LONGEST_NAME || !URL.canParse(`http://${text}`) || Number(port) === 0) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/^\[|\]$|\.$/g, "");
  return port ? { host, port: Number(port) } : { host };
}

/** An entry of `sandbox.hosts`, as people type it: also as a URL, in capitals, or with a leading dot for `*.`. */
export function parseListedHost(entry: string): Route | undefined {
  if (entry === "*") return { host: entry };
  const bare = entry.replace(/^[a-z][\w+]*:\/\/([^/]*@)?([^/]*).*$/i, "$2").replace(/\/$/, "");
  const [, wildcard, rest = ""] = /^(\*?\.)?(.*)$/s.exec(bare) ?? [];
  const route = parseHost(rest);
  return route && wildcard ? { ...route, host: `*.${route.host}` } : route;
}

/** The hosts of the web addresses in a text. */
export const routesIn = (text: string): Route[] =>
  [...text.matchAll(/\bhttps?\\?:\/\/(?:[^\s/"'<>]*@)?([\w.:[\]-]+?)(?=[/\s"'<>,;|?#}]|$)/gi)].flatMap(
    ([, authority = ""]) => parseHost(authority) ?? [],
  );

/** How a host is listed. The more exactly, the further into the person's own network its address may lie. */
export type Listing = "by-name" | "by-wildcard" | "as-public";

/** The routes that name the host, or a domain above it. */
export const routesTo = (routes: readonly Route[], { host, port }: Destination): Route[] =>
  routes.filter((route) => {
    const isUnder = route.host.startsWith("*.") && host.endsWith(route.host.slice(1));
    return (route.port ?? port) === port && (route.host === host || isUnder);
  });

export function listingOf(routes: readonly Route[], destination: Destination): Listing | undefined {
  const matching = routesTo(routes, destination);
  if (matching.some(({ host }) => host === destination.host)) return "by-name";
  if (matching.length > 0) return "by-wildcard";
  return routes.some(({ host }) => host === "*") ? "as-public" : undefined;
}
