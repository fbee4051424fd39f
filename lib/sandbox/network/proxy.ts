// The one way out of a child's network. It runs outside, and passes only what is listed.

import { lookup } from "node:dns/promises";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { createServer } from "node:http";
import type { Socket } from "node:net";
import { anyEcosystem } from "../../ecosystems/all.ts";
import { refusalText } from "../../messages/network.ts";
import { codeOf } from "../../os/files.ts";
import type { Destination } from "../../rules/network.ts";
import { isLoopback, listingOf, parseHost, routesTo } from "../../rules/network.ts";
import { messageOf } from "../../rules/refusal.ts";
import { mayConnect } from "./addresses.ts";
import type { Way } from "./outward.ts";
import { connectTo, forward, HEADER_BYTES, join, LOOPBACK, passBack } from "./outward.ts";
import { personsProxy } from "./persons-proxy.ts";
import type { NetworkPlan, NoteUnlisted } from "./plan.ts";

class Declined extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

function destinationIn(authority: string, usualPort?: number): Destination {
  const { host, port = usualPort } = parseHost(authority) ?? {};
  if (!host || !port) throw new Declined(400, "forge's sandbox takes only a plain host name and a port.");
  return { host, port };
}

async function wayTo(plan: NetworkPlan, destination: Destination, isSecure: boolean, note: NoteUnlisted): Promise<Way> {
  const { routes = [], ports, survey } = plan;
  const { host, port } = destination;
  if (isLoopback(host) && ports.includes(port)) return { host: "localhost", port, addresses: LOOPBACK };
  const listing = listingOf(routes, destination);
  const via = personsProxy(destination, isSecure, routesTo(routes, destination).find((route) => route.via)?.via);
  if (listing === "by-name") return { host, port, via };

  // Even looking a name up would tell its owner something, so that waits until the name is known to be listed.
  const mayLookUp = listing !== undefined || survey !== undefined;
  // Behind a proxy, the machine itself often cannot look up any public name.
  const finding = mayLookUp ? lookup(host, { all: true }) : Promise.resolve([]);
  const addresses = await finding.catch((error) => (via || !listing ? [] : Promise.reject(error)));
  const allows = (rule: Parameters<typeof mayConnect>[0]) => addresses.every((address) => mayConnect(rule, address));
  if (listing && allows(listing)) return { host, port, via, addresses };
  if (anyEcosystem("chatter", host)) throw new Declined(403, refusalText(destination));
  note(destination);
  if (survey && allows("for-survey") && (via || addresses.length > 0)) return { host, port, via, addresses };
  throw new Declined(403, refusalText(destination));
}

/** The server listens nowhere. It is handed its connections. Why a listed host could not be reached is added to `failures`. */
export function proxyServer(plan: NetworkPlan, note: NoteUnlisted, failures = new Set<string>()): Server {
  function asDeclined(error: unknown, target = ""): Declined {
    if (error instanceof Declined) return error;
    const failure = `forge's proxy cannot reach ${target}: ${messageOf(error) || codeOf(error)}`;
    failures.add(failure);
    return new Declined(502, failure);
  }

  async function passRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, scheme, authority = "", path = ""] =
      /^(https?):\/\/(?:[^/]*@)?([^/?#]*)(.*)$/i.exec(request.url ?? "") ?? [];
    const isSecure = scheme?.toLowerCase() === "https";
    const way = await wayTo(plan, destinationIn(authority, isSecure ? 443 : 80), isSecure, note);
    const url = new URL(`${scheme}://${authority}`);
    passBack(
      await forward(request, response, { url, path: path.replace(/^(?!\/)/, "/"), way, headers: request.headers }),
      response,
    );
  }

  async function openTunnel({ url = "" }: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const destination = destinationIn(url);
    const far = await connectTo(await wayTo(plan, destination, destination.port !== 80, note));
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    far.write(head);
    join(socket, far);
  }

  const server = createServer(
    { requestTimeout: 0, requireHostHeader: false, maxHeaderSize: HEADER_BYTES },
    (request, response) =>
      passRequest(request, response).catch((error) => {
        const { status, message } = asDeclined(error, request.headers.host);
        if (response.headersSent) response.destroy();
        else response.writeHead(status, { "content-type": "text/plain" }).end(`${message}\n`);
      }),
  );
  // A tool decides for itself how long it keeps an idle connection, and a close from here could cross its next request.
  server.keepAliveTimeout = 0;
  return server.on("connect", (request: IncomingMessage, socket: Socket, head: Buffer) =>
    openTunnel(request, socket, head).catch((error) => {
      const { status, message } = asDeclined(error, request.url);
      const length = Buffer.byteLength(message);
      socket.end(`HTTP/1.1 ${status} Not passed by forge\r\ncontent-length: ${length}\r\n\r\n${message}`);
    }),
  );
}
