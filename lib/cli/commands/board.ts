import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { standaloneDocument } from "../../board/document.ts";
import { boardServer } from "../../board/server.ts";
import { writeWhole } from "../../os/files.ts";
import { refuseInsideRun } from "../../project/worktree-notes.ts";
import { refuse } from "../../rules/refusal.ts";
import { command, wholeNumber } from "../command.ts";
import { projectHere, repoHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { print } from "../output.ts";

async function serve(port: number): Promise<void> {
  refuseInsideRun(await repoHere(), "board");
  const token = randomBytes(24).toString("base64url");
  const server = await boardServer(projectHere, token);
  await once(server.listen(port, "127.0.0.1"), "listening");
  print(`The board is at http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token} until Ctrl-C.`);
  print("Whoever has that address can answer, merge and land as you.");
  await once(interruption(), "abort");
  server.close();
  server.closeAllConnections();
}

export default command({
  description: "Review, answer and land in a browser, or write the page to a file",
  args: {
    out: { type: "string", valueHint: "file", description: "Write a read-only page to this file" },
    port: { type: "string", description: "The port to serve on; a free one unless set" },
  },
  async run(args) {
    const port = wholeNumber(args.port ?? "0", "--port", 0);
    if (port > 65535) refuse(`There is no port ${port}.`, "Give one up to 65535.");
    if (args.out === undefined) return serve(port);
    writeWhole(resolve(args.out), await standaloneDocument(await projectHere()));
    print(`Wrote ${args.out}`);
  },
});
