import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Reply, Task } from "../agents/adapter.ts";
import { callIn, outputSize, readCall } from "../agents/call.ts";
import { adapterOf, nameOf } from "../agents/roster.ts";
import { printedLines } from "../agents/transcript.ts";
import type { Repo } from "../git/repo.ts";
import { localPath } from "../git/repo.ts";
import { mark } from "../messages/layout.ts";
import { namesIn, readJson, readText } from "../os/files.ts";
import { logFolder } from "../project/journal.ts";
import { dollars } from "../rules/amounts.ts";
import type { EngineerOutput, ManagerOutput, ReviewerOutput } from "../rules/generated/formats.ts";
import { LIMITS } from "../rules/limits.ts";
import { findingText } from "../rules/review/rounds.ts";
import { byText } from "../rules/text.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { CommandLog } from "../worktrees/commands.ts";

// What a card's agents and commands did, in words, from the logs on this machine.

export interface LogEntry {
  id: string;
  at: string;
  heading: string;
  /** The agent's own account, and what it wrote to stderr. Each only ever grows at its end. */
  lines: string[];
  errors: string[];
  /** How it ended, once it has. */
  ending?: string[];
}

function replyLines(task: Task, reply: Reply): string[] {
  if (reply.is === "question") return [`? ${reply.text}`];
  if (reply.is !== "output") return [`✗ ${reply.is}: ${reply.detail}`];
  if (task === "engineer") {
    const { status, summary, question } = reply.output as EngineerOutput;
    return [`${mark(status === "done")} ${[status, summary, question?.text].filter(Boolean).join(": ")}`];
  }
  if (task === "reviewer") {
    const { verdict, findings } = reply.output as ReviewerOutput;
    return [`${mark(verdict === "approve")} ${verdict}`, ...findings.map((finding) => `  ${findingText(finding)}`)];
  }
  const { decision, reason } = reply.output as ManagerOutput;
  return task === "manager" ? [`${mark(decision === "pass")} ${decision}: ${reason}`] : ["✓ done"];
}

function callEntry(folder: string): LogEntry | undefined {
  const call = callIn(folder);
  if (!call) return undefined;
  const { agent, task, root, at = statSync(join(folder, "call.json")).mtime.toISOString() } = call;
  const [attempt, round] = basename(folder).split(/[.-]/);
  const hasEnded = existsSync(join(folder, "status"));
  const { reply, usd } = hasEnded ? readCall(folder) : { reply: undefined, usd: null };
  const text = (name: string) => {
    const printed = outputSize(folder) > LIMITS.agentOutputBytes ? "" : (readText(join(folder, name)) ?? "");
    const whole = hasEnded && /[^\n]$/.test(printed.slice(-1)) ? `${printed}\n` : printed;
    return root ? whole.replaceAll(`${root}/`, "") : whole;
  };
  const ending = [
    ...(reply ? replyLines(task, reply) : ["✗ It was cut short."]),
    ...(usd ? [`It cost ${dollars(usd)}.`] : []),
  ];
  return {
    id: folder,
    at,
    heading: `attempt ${attempt}, round ${round}: the ${task} (${nameOf(agent)})`,
    lines: adapterOf(agent).narrate(text("stdout")),
    errors: printedLines(text("stderr")),
    ending: hasEnded ? ending : undefined,
  };
}

function commandEntry(file: string): LogEntry | undefined {
  const { name, isNote, at = "", result } = readJson<CommandLog>(file) ?? {};
  const output = result?.output ? result.output.split("\n") : [];
  const ending = isNote ? [] : result && [result.ok ? "✓ passed" : "✗ failed"];
  const heading = isNote ? `${name}` : `$ ${name}`;
  return name === undefined ? undefined : { id: file, at, heading, lines: output, errors: [], ending };
}

/** Oldest first. The log of an agent that is still at work has yet to be cleaned of secrets, so all of it is cleaned here. */
export function readCardLog(repo: Repo, card: string, { clean }: Secrets): LogEntry[] {
  const folders = namesIn(localPath(repo, "logs")).map((run) => join(logFolder(repo, run), card));
  const paths = folders.flatMap((folder) =>
    namesIn(folder)
      .filter((name) => !name.startsWith("."))
      .map((name) => join(folder, name)),
  );
  const entries = paths.flatMap((path) => (path.endsWith(".json") ? commandEntry(path) : callEntry(path)) ?? []);
  // A key can span lines, so a list is cleaned as one text.
  const cleanLines = (all: string[]) => (all.length > 0 ? clean(all.join("\n")).split("\n") : all);
  return entries
    .sort((a, b) => byText(a.at, b.at))
    .map((entry) => ({
      ...entry,
      lines: cleanLines(entry.lines),
      errors: cleanLines(entry.errors),
      ending: entry.ending && cleanLines(entry.ending),
    }));
}
