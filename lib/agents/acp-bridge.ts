// The client side of the Agent Client Protocol, for one call. It is a process of its own, so that the call outlives a crash of forge.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { writeSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { json } from "node:stream/consumers";
import {
  type ClientContext,
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { judgeAndNote, readPolicy } from "../guard/noted.ts";
import { messageOf } from "../rules/refusal.ts";
import { type BridgeEvent, type BridgeOrder, outputIn } from "./acp.ts";
import { guardEventsOf } from "./acp-tools.ts";

/** Some agents end their turn at a denial, and the protocol has no field for its reason. They are told it this often. */
const MOST_NUDGES = 10;

const emit = (event: BridgeEvent) => writeSync(1, `${JSON.stringify(event)}\n`);

class Call {
  /** What it has said since its last tool call. */
  #message = "";
  #usd: number | undefined;
  #denials: string[] = [];
  #hasAsked = false;
  readonly #running = new Map<string, ToolCallUpdate>();

  #noteTool(update: ToolCallUpdate): ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const tool = { ...this.#running.get(update.toolCallId), ...Object.fromEntries(given) } as ToolCallUpdate;
    this.#running.set(tool.toolCallId, tool);
    if (this.#message.trim()) emit({ type: "said", text: this.#message });
    this.#message = "";
    return tool;
  }

  onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.#message += update.content.text;
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") this.#usd = update.cost.amount;
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const { toolCallId, status, title, kind, rawInput, content } = this.#noteTool(update);
      if (status === "completed" || status === "failed") {
        this.#running.delete(toolCallId);
        const texts = (content ?? []).flatMap((part) =>
          part.type === "content" && part.content.type === "text" ? part.content.text : [],
        );
        emit({
          type: "tool",
          text: kind === "execute" ? `$ ${Object(rawInput).command ?? title}` : `${kind ?? "tool"} ${title ?? ""}`,
        });
        emit({ type: "tool-result", text: texts.join("\n") });
      }
    }
    emit({ type: "pulse", tools: this.#running.size });
  }

  /** It never chooses "always", after which the agent would stop asking. */
  async onPermission({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    let wanted = "allow_once";
    for (const event of guardEventsOf(this.#noteTool(toolCall), process.cwd())) {
      const { denial, question } = await judgeAndNote(event, readPolicy());
      this.#hasAsked ||= question !== undefined;
      if (!denial) continue;
      this.#denials.push(`${denial.why}. ${denial.instead}`);
      this.#running.delete(toolCall.toolCallId);
      wanted = "reject_once";
    }
    emit({ type: "pulse", tools: this.#running.size });
    const optionId = options.find(({ kind }) => kind === wanted)?.optionId;
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  async converse(agent: ClientContext, { prompt, model }: BridgeOrder): Promise<string> {
    await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    const { sessionId, configOptions } = await agent.request("session/new", { cwd: process.cwd(), mcpServers: [] });
    if (model) {
      const configId = configOptions?.find(({ category }) => category === "model")?.id;
      if (!configId)
        throw new Error("This agent lets no client choose its model. Name the model in its command, under run.");
      await agent.request("session/set_config_option", { sessionId, configId, value: model });
    }
    let text = prompt;
    for (let nudges = 0; ; nudges++) {
      this.#message = "";
      const { stopReason } = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      const denials = this.#denials.splice(0);
      const isCutByDenial = denials.length > 0 && outputIn(this.#message) === undefined && !this.#message.includes("?");
      if (!isCutByDenial || this.#hasAsked || nudges === MOST_NUDGES) return stopReason;
      text = `forge's guard denied that: ${denials.join("\n")}\nGo on with your task.`;
    }
  }

  end(ending: { stopReason: string } | { error: string }): void {
    if (this.#message.trim()) emit({ type: "said", text: this.#message });
    emit({ type: "result", text: this.#message, usd: this.#usd, ...ending });
  }
}

const AUTH_REQUIRED = -32000;

function errorText(error: unknown): string {
  if (!(error instanceof RequestError)) return messageOf(error);
  const status = error.code > 0 ? `${error.code} ` : "";
  const code = error.code === AUTH_REQUIRED ? "Unauthorized: " : status;
  return `${code}${error.message} ${error.data ? JSON.stringify(error.data) : ""}`;
}

function connect(
  call: Call,
  order: BridgeOrder,
  { stdin, stdout }: Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout">,
) {
  stdin.on("error", () => {});
  return client({ name: "forge" })
    .onNotification("session/update", ({ params }) => call.onUpdate(params.update))
    .onRequest("session/request_permission", ({ params }) => call.onPermission(params))
    .connectWith(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>), (agent) =>
      call.converse(agent, order),
    );
}

export async function bridge(): Promise<never> {
  const order = (await json(process.stdin)) as BridgeOrder;
  const child = spawn("/bin/sh", ["-c", order.run], { stdio: ["pipe", "pipe", "inherit"] });
  const call = new Call();
  let status = 0;
  try {
    call.end({ stopReason: await connect(call, order, child) });
  } catch (error) {
    // An agent that has simply died has said why on stderr.
    if (child.stdout.readableEnded) process.exit(1);
    call.end({ error: errorText(error) });
    status = 1;
  }
  child.kill();
  return process.exit(status);
}
