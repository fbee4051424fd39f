// Any program that reads one JSON request and prints one JSON document.

import { shell } from "../os/child.ts";
import { oneLine, parsed } from "../rules/text.ts";
import type { Adapter, Reply, Transcript } from "./adapter.ts";
import { anyProgramsLogin } from "./login/other.ts";
import { crashed, fromProse } from "./transcript.ts";

interface Document {
  output?: unknown;
  cost_usd?: unknown;
  error?: "usage-limit" | "login";
  /** Seconds since 1970. */
  resets_at?: number;
}

const LIMIT_NOTICE = /\b(usage|rate|session|weekly)[ -]limit|hit your limit/i;

function replyOf(transcript: Transcript, document: Document | undefined): Reply {
  if (document?.error === "login") return { is: "login", detail: "It reports a failed login." };
  if (document?.error === "usage-limit")
    return {
      is: "limit",
      detail: "It reports a usage limit.",
      resetsAtMs: Number(document.resets_at) * 1000 || undefined,
    };
  if (transcript.status !== 0) return crashed(transcript);
  if (document) return { is: "output", output: document.output };
  const notice = transcript.stdout.length < 500 && LIMIT_NOTICE.test(transcript.stdout);
  return notice ? { is: "environment", detail: oneLine(transcript.stdout) } : fromProse(transcript.stdout);
}

export const command: Adapter = {
  reportsCost: true,
  login: anyProgramsLogin,
  launch: ({ agent, request }) => ({ argv: shell(agent.run ?? ""), input: `${JSON.stringify(request)}\n` }),
  // Its stdout is its reply. What it has to say goes to stderr.
  narrate: () => [],
  pulse: (stdout) => (parsed<Document>(stdout)?.output === undefined ? "working" : "finished"),
  read(transcript) {
    const document = parsed<Document>(transcript.stdout);
    const cost = document?.cost_usd;
    return {
      reply: replyOf(transcript, document),
      usd: typeof cost === "number" && Number.isFinite(cost) && cost >= 0 ? cost : undefined,
    };
  },
};
