// The MCP server. Each tool runs the very command that a person would type, so it can do nothing that the command cannot.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fromJsonSchema, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { programFor } from "../agents/roster.ts";
import { executable, version } from "../os/build.ts";
import type { Project } from "../project/project.ts";
import { withHandedOn } from "../rules/handed-on.ts";
import { EXIT } from "../rules/sets.ts";
import { argumentsFor, TOOLS } from "./tools.ts";

/** A client gives up on a call that is silent for long, and a review can be. */
const HEARTBEAT_MS = 10_000;

async function runForge(args: readonly string[], { mcpReq }: ServerContext) {
  const env = withHandedOn(process.env);
  const child = spawn(process.execPath, [executable(), ...args], { env, stdio: ["ignore", "pipe", "pipe"] });
  mcpReq.signal.addEventListener("abort", () => child.kill("SIGINT"));
  const said: string[] = [];
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  function report(): void {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message: said.at(-1)?.trim() };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  }
  createInterface(child.stderr).on("line", (line) => {
    said.push(line);
    report();
  });
  const heartbeat = setInterval(report, HEARTBEAT_MS);
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, "close")]).finally(() =>
    clearInterval(heartbeat),
  );
  return { status, stdout, stderr: said.join("\n") };
}

const failed = (message: string) => ({ isError: true, content: [{ type: "text" as const, text: message }] });

/** Where a person reviews, running `forge finish` is their approval. */
async function needsPerson(read: () => Promise<Project>): Promise<boolean> {
  const { config } = (await read()).plan;
  return !programFor(config, "reviewer") || !programFor(config, "manager");
}

function serverFor(read: () => Promise<Project>): McpServer {
  const server = new McpServer({ name: "forge", version: version() });
  for (const [name, tool] of Object.entries(TOOLS)) {
    const about = {
      description: tool.description,
      inputSchema: fromJsonSchema<Record<string, unknown>>(tool.input),
      outputSchema: fromJsonSchema(tool.output),
      annotations: { readOnlyHint: tool.readOnly, destructiveHint: false },
    };
    server.registerTool(name, about, async (given, context) => {
      if (name === "finish" && (await needsPerson(read)))
        return failed(
          `A person reviews here, and finishing is their approval. Ask them to run: forge finish ${given.id}`,
        );
      const { status, stdout, stderr } = await runForge(argumentsFor(name, tool, given), context);
      if (status !== EXIT.fine && status !== EXIT.red) return failed(stderr);
      return { content: [{ type: "text", text: stdout }], structuredContent: JSON.parse(stdout) };
    });
  }
  return server;
}

export async function serveMcp(read: () => Promise<Project>): Promise<void> {
  serveStdio(() => serverFor(read));
  await once(process.stdin, "end");
}
