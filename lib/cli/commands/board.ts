import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { readBoard } from "../../board/facts.ts";
import { pageOf } from "../../board/page.ts";
import { writeWhole } from "../../os/files.ts";
import { messageOf, refuse } from "../../rules/refusal.ts";
import { command, wholeNumber } from "../command.ts";
import { projectHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { print } from "../output.ts";

async function serve(port: number): Promise<void> {
  const server = createServer(async ({ method, url, headers }, response) => {
    // Any other name means that a web page has pointed its own domain at this machine.
    const status = !/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? "")
      ? 403
      : method !== "GET" && method !== "HEAD"
        ? 405
        : url?.split("?")[0] !== "/"
          ? 404
          : 200;
    const page = status === 200 ? pageOf(await projectHere().then(readBoard).catch(messageOf), true) : "";
    response
      .writeHead(status, {
        "content-type": "text/html; charset=utf-8",
        "cache-control": "no-store",
        "x-frame-options": "DENY",
      })
      .end(page);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  print(`The board is at http://127.0.0.1:${(server.address() as AddressInfo).port}/ until Ctrl-C.`);
  await once(interruption(), "abort");
  server.close();
  server.closeAllConnections();
}

export default command({
  description: "Show the plan as one read-only page, live on loopback or as a file",
  args: {
    out: { type: "string", valueHint: "file", description: "Write the page to this file" },
    port: { type: "string", description: "The port to serve on; a free one unless set" },
  },
  async run(args) {
    const port = wholeNumber(args.port ?? "0", "--port", 0);
    if (port > 65535) refuse(`There is no port ${port}.`, "Give one up to 65535.");
    const project = await projectHere();
    if (args.out === undefined) return serve(port);
    writeWhole(resolve(args.out), pageOf(await readBoard(project), false));
    print(`Wrote ${args.out}`);
  },
});
