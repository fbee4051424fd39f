// Any agent that speaks the Agent Client Protocol. A bridge runs beside it in the sandbox, and prints what is read here.

import { executable } from "../os/build.ts";
import { jsonLines, oneLine, parsed } from "../rules/text.ts";
import type { Adapter, Reply, Transcript } from "./adapter.ts";
import { anyProgramsLogin } from "./login/other.ts";
import { sectionsText } from "./prompt.ts";
import { crashed, fromProse, resultLines, troubleIn } from "./transcript.ts";

/** What the bridge reads on its stdin. */
export interface BridgeOrder {
  run: string;
  prompt: string;
  model?: string;
}

export type BridgeEvent =
  | { type: "said" | "tool" | "tool-result"; text: string }
  /** It says only that the agent is alive, and how many of its tools are running. */
  | { type: "pulse"; tools: number }
  | { type: "result"; text: string; stopReason?: string; error?: string; usd?: number };

/** The protocol has no output schema, so the reply is the last message, or else its last block of code. */
export function outputIn(text: string): unknown {
  const block = /(?:^|\n)```(?:json)?\s*\n(\{(?:(?!\n```).)*)\n```\s*$/s.exec(text)?.[1];
  const output = parsed(block ?? text);
  return typeof output === "object" && output !== null ? output : undefined;
}

function replyOf(transcript: Transcript, end: BridgeEvent | undefined): Reply {
  if (end?.type !== "result") return crashed(transcript);
  if (end.error) return troubleIn(end.error);
  if (end.stopReason !== "end_turn") return { is: "environment", detail: `It stopped with ${end.stopReason}.` };
  const output = outputIn(end.text);
  return output === undefined ? fromProse(end.text) : { is: "output", output };
}

const resultIn = (stdout: string) => jsonLines<BridgeEvent>(stdout).find((event) => event.type === "result");

export const acp: Adapter = {
  reportsCost: false,
  asksGuard: true,
  login: anyProgramsLogin,
  launch({ agent: { run = "", model }, request }) {
    const reply = `End with a message that is one JSON object, and nothing else. It has to follow this schema:\n${JSON.stringify(request.schema)}`;
    const order: BridgeOrder = { run, model, prompt: `${request.prompt}\n${sectionsText({ "Your reply": reply })}` };
    return {
      argv: [process.execPath, executable(), "acp-bridge"],
      input: JSON.stringify(order),
      // Left to itself, OpenCode asks for no permission, and so would not come to the guard.
      env: {
        OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask" }),
        OPENCODE_DISABLE_AUTOUPDATE: "1",
      },
    };
  },
  narrate: (stdout) =>
    jsonLines<BridgeEvent>(stdout).flatMap((event) => {
      if (event.type === "tool-result") return resultLines(event.text);
      if (event.type === "tool") return oneLine(event.text, 400);
      return event.type === "said" && outputIn(event.text) === undefined ? event.text.trim().split("\n") : [];
    }),
  pulse(stdout) {
    if (resultIn(stdout)) return "finished";
    return jsonLines<BridgeEvent>(stdout).findLast((event) => event.type === "pulse")?.tools ? "in-tool" : "working";
  },
  read(transcript) {
    const result = resultIn(transcript.stdout);
    return { reply: replyOf(transcript, result), usd: result?.usd };
  },
};
