import { expect, onTestFinished } from "vitest";

/** Starts `forge board`, and returns the address that it prints. */
export async function serveBoard(project) {
  const server = project.forge("board");
  onTestFinished(async () => {
    server.child.kill();
    await server;
  });
  await expect.poll(server.output).toContain("until Ctrl-C");
  return new URL(/http\S+/.exec(server.output())[0]);
}
