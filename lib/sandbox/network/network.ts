// Opening a child's network: the proxy, the machine's ports that are brought in, and an agent's relay. Each is a door,
// which is a port on the child's loopback whose connections this process serves.

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import type { AddressInfo, Server, Socket } from "node:net";
import { createServer } from "node:net";
import { executable } from "../../os/build.ts";
import { unique } from "../../rules/lists.ts";
import type { NetworkPlan, NoteUnlisted } from "./plan.ts";

/** In a private network. Both are above the ports that Linux hands out by itself, and far from those that tests choose. */
const PROXY_PORT = 61_713;
const RELAY_PORT = 61_714;

/** The program that listens gets no variable of the person's, since some of those make Node start slowly, or not at all. */
const LISTEN_FIRST = `/usr/bin/env -i NODE_CHANNEL_FD=4 "$0" "$1" listen-inside $2 </dev/null || exit
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
shift 2
exec "$@" 4<&-`;

type Serve = (socket: Socket) => unknown;

export interface Network {
  proxyPort?: number;
  relayPort?: number;
  /** What has to stand before the command, inside the sandbox. If there is anything, the child needs Node's channel. */
  entry: string[];
  /** Why the proxy could not reach a host that is listed. A tool itself tells only of a status. */
  failures: Set<string>;
  /** Takes the listening sockets from the child, once that has been started. */
  attach(child: ChildProcess): void;
  close(): void;
}

/** Most commands never use the network, so what serves it is loaded at the first connection. */
function proxyDoor(plan: NetworkPlan, note: NoteUnlisted, failures: Set<string>): Serve {
  let server: Promise<HttpServer> | undefined;
  return async (socket) => {
    server ??= import("./proxy.ts").then(({ proxyServer }) => proxyServer(plan, note, failures));
    (await server).emit("connection", socket);
  };
}

function portDoor(port: number, onUse: () => void): Serve {
  return async (socket) => {
    socket.allowHalfOpen = true;
    onUse();
    const { connectTo, join, LOOPBACK } = await import("./outward.ts");
    const far = await connectTo({ host: "localhost", port, addresses: LOOPBACK }).catch(() => undefined);
    if (far) join(socket, far);
    else socket.destroy();
  };
}

const MOST_NOTED = 100;

/** A tool that is refused often tries again and again. */
function notedOnce(note: NoteUnlisted): NoteUnlisted {
  const seen = new Set<string>();
  return (destination) => {
    const key = `${destination.host} ${destination.port}`;
    if (seen.has(key) || seen.size >= MOST_NOTED) return;
    seen.add(key);
    note(destination);
  };
}

export async function openNetwork(plan: NetworkPlan, onUnlisted: NoteUnlisted, relay?: HttpServer): Promise<Network> {
  const note = notedOnce(onUnlisted);
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const failures = new Set<string>();
  const inside = new Map<number, Serve>();

  function serveAt(server: Server, serve: Serve): void {
    servers.push(server.on("error", () => {}).unref());
    server.on("connection", (socket) => {
      sockets.add(socket.setNoDelay().on("error", () => {}));
      socket.on("close", () => sockets.delete(socket));
      serve(socket);
    });
  }

  /** Returns the door's port. On the machine's own loopback, that is any which is free. */
  async function openDoor(port: number, serve: Serve): Promise<number> {
    if (plan.isPrivate) {
      inside.set(port, serve);
      return port;
    }
    const server = createServer();
    serveAt(server, serve);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  }

  for (const port of plan.isPrivate ? unique([...plan.ports, ...(plan.survey?.ports ?? [])]) : [])
    inside.set(
      port,
      portDoor(port, () => plan.ports.includes(port) || note({ host: "localhost", port })),
    );
  const proxyPort = plan.routes && (await openDoor(PROXY_PORT, proxyDoor(plan, note, failures)));
  const relayPort = relay && (await openDoor(RELAY_PORT, (socket) => relay.emit("connection", socket)));
  const ports = [...inside.keys()].join(" ");
  return {
    proxyPort,
    relayPort,
    failures,
    entry: inside.size > 0 ? ["/bin/sh", "-c", LISTEN_FIRST, process.execPath, executable(), ports] : [],
    attach(child) {
      child.on("message", (port: number, server: Server | undefined) => {
        const serve = inside.get(port);
        if (serve && server) serveAt(server, serve);
      });
    },
    close() {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
