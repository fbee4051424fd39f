// The first program in a private network. It listens on that loopback, hands the listening sockets to forge outside, and
// exits before the child's own command starts. So no process of forge's is inside for a test to kill or to trip over.

import { createServer, type Server } from "node:net";

const listen = (port: number, host: string) =>
  new Promise<Server>((resolve, reject) => {
    const server = createServer().on("error", reject);
    server.listen(port, host, () => resolve(server));
  });

const handOut = (port: number, server: Server) => new Promise((resolve) => process.send?.(port, server, resolve));

export async function listenInside(ports: readonly number[]): Promise<never> {
  for (const port of ports) {
    await handOut(port, await listen(port, "127.0.0.1"));
    // A machine may have no IPv6.
    const second = await listen(port, "::1").catch(() => undefined);
    if (second) await handOut(port, second);
  }
  return process.exit(0);
}
