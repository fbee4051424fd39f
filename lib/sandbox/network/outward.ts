// Connections from outside the sandbox to the world, through the person's own proxy if they have one.

import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { request } from "node:http";
import type { LookupFunction, Socket } from "node:net";
import { connect, isIP } from "node:net";
import { unescape as decoded } from "node:querystring";
import { pipeline } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import { peek } from "../../os/files.ts";
import type { Destination } from "../../rules/network.ts";
import { withBrackets } from "../../rules/network.ts";

export interface Way extends Destination {
  /** The person's proxy. */
  via?: URL;
  /** The addresses that have been judged. The name is not looked up again, since it could then lead elsewhere. */
  addresses?: LookupAddress[];
}

/** A service on loopback may listen on either of these. */
export const LOOPBACK: LookupAddress[] = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  const usual = { "https:": 443, "http:": 80 }[protocol] ?? 1080;
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || usual };
}

async function direct({ host, port, addresses }: Way): Promise<Socket> {
  const lookup: LookupFunction | undefined = addresses && ((_, __, found) => found(null, addresses));
  const options = { host, port, lookup, allowHalfOpen: true, noDelay: true, keepAlive: true };
  // Node's own wait for one address is too short for a slow line.
  const socket = connect({ ...options, autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2000 });
  await once(socket, "connect");
  return socket.on("error", () => {});
}

async function secured(socket: Socket, host: string, options?: ConnectionOptions): Promise<Socket> {
  const tls = await import("node:tls");
  const secure = tls.connect({ ...options, socket, host, servername: isIP(host) ? undefined : host });
  await once(secure, "secureConnect");
  return secure.on("error", () => {});
}

async function toProxy(proxy: URL): Promise<Socket> {
  const destination = destinationOf(proxy);
  const socket = await direct(destination);
  return proxy.protocol === "https:" ? secured(socket, destination.host) : socket;
}

const loginOf = ({ username, password }: URL) => ({ userId: decoded(username), password: decoded(password) });

/** The value of a header for the login in a URL, if it has one. */
export function basicLogin(url: URL): string | undefined {
  const { userId, password } = loginOf(url);
  return userId ? `Basic ${Buffer.from(`${userId}:${password}`).toString("base64")}` : undefined;
}

const proxyLogin = (proxy: URL): OutgoingHttpHeaders =>
  proxy.username ? { "proxy-authorization": basicLogin(proxy) } : {};

async function bySocks(proxy: URL, destination: Destination): Promise<Socket> {
  const { SocksClient } = await import("socks");
  const type = proxy.protocol.startsWith("socks4") ? 4 : 5;
  const options = {
    proxy: { ...destinationOf(proxy), ...loginOf(proxy), type },
    command: "connect",
    destination,
  } as const;
  return (await SocksClient.createConnection(options)).socket.on("error", () => {});
}

export async function connectTo(way: Way): Promise<Socket> {
  const { host, port, via } = way;
  if (!via) return direct(way);
  if (via.protocol.startsWith("socks")) return bySocks(via, { host, port });
  const path = `${withBrackets(host)}:${port}`;
  const socket = await toProxy(via);
  const headers = { host: path, ...proxyLogin(via) };
  const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  const [{ statusCode }, , head] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`your proxy answered ${statusCode}`);
}

/** Headers that are about one connection, and so are not passed on. */
const ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

export const passable = (headers: OutgoingHttpHeaders): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !ONE_HOP.test(name)));

/** Node's own limit is lower than that of many servers. */
export const HEADER_BYTES = 256 * 1024;

interface Forwarding {
  url: URL;
  /** Exactly as the child has sent it. */
  path: string;
  way: Way;
  headers: OutgoingHttpHeaders;
  tls?: ConnectionOptions;
}

async function requestTo(method: string, { url, path, way, headers, tls }: Forwarding) {
  const send = (socket: Socket, target: string, more?: OutgoingHttpHeaders): ClientRequest =>
    request({
      method,
      path: target,
      headers: { ...passable(headers), host: url.host, ...more },
      maxHeaderSize: HEADER_BYTES,
      createConnection: () => socket,
    });
  if (url.protocol === "https:") return send(await secured(await connectTo(way), way.host, tls), path);
  // Many proxies open a tunnel only to port 443.
  if (way.via?.protocol.startsWith("http")) return send(await toProxy(way.via), url.origin + path, proxyLogin(way.via));
  return send(await connectTo(way), path);
}

/** Sends a child's request on, and returns the answer as soon as it begins. */
export async function forward(
  incoming: IncomingMessage,
  response: ServerResponse,
  forwarding: Forwarding,
): Promise<IncomingMessage> {
  const outgoing = await requestTo(incoming.method ?? "GET", forwarding);
  outgoing.on("error", () => {});
  // A model that goes on answering after its reader has gone would still be paid for.
  response.on("close", () => outgoing.destroy());
  incoming.pipe(outgoing);
  if (response.destroyed) outgoing.destroy();
  const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
  return answer;
}

export function passBack(answer: IncomingMessage, response: ServerResponse): void {
  response.writeHead(answer.statusCode ?? 502, passable(answer.headers)).flushHeaders();
  pipeline(answer, response, () => {});
}

/** Only a plain connection that is still open can be reset. */
const reset = (socket: Socket) => peek(() => socket.resetAndDestroy()) ?? socket.destroy();

/** Passes bytes both ways, until both have ended or one has failed. */
export function join(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from.pipe(to);
    // A connection that has broken must not look like one that has ended.
    from.on("close", (hasFailed) => (hasFailed ? reset(to) : to.destroySoon()));
    if (from.destroyed) to.destroy();
  }
}
