import { executable } from "../os/build.ts";
import { runCommand } from "../os/command.ts";
import type { Project } from "../project/project.ts";
import { plain } from "../rules/text.ts";
import type { Outcome, Overview, Subject } from "./data.ts";
import { cardActions, cardStamp } from "./entries.ts";
import { readOverview } from "./overview.ts";

// What the page may have done. It runs the very commands that a person would type, so it can do nothing that they cannot.

interface Asked extends Partial<Subject> {
  args?: unknown;
  note?: unknown;
}

const TIMEOUT_MS = 24 * 3_600_000;

/** The action has to be one that the page offers for that subject now, and the subject has to be as the person saw it. */
function isOffered({ state }: Project, { entries }: Overview, { id, stamp, args }: Asked): boolean {
  const view = state.cards.get(id ?? "");
  const offered = [
    ...entries
      .filter((entry) => entry.id === id && entry.stamp === stamp)
      .flatMap(({ options }) => options.flatMap(({ action }) => action ?? [])),
    ...(view && cardStamp(view) === stamp ? cardActions(view) : []),
  ];
  return offered.some((action) => JSON.stringify(action.args) === JSON.stringify(args));
}

export async function act(project: Project, asked: Asked): Promise<Outcome> {
  if (!isOffered(project, await readOverview(project), asked))
    return { ok: false, text: "That has changed since you saw it, so nothing was done. Look again." };
  const args = asked.args as string[];
  const note = args[0] === "answer" && typeof asked.note === "string" ? asked.note.replaceAll("\0", "").trim() : "";
  const argv = [process.execPath, executable(), ...args, ...(note ? [`--why=${note}`] : [])];
  const { ok, output } = await runCommand(argv, { cwd: project.repo.root, env: process.env, timeoutMs: TIMEOUT_MS });
  return { ok, text: plain(output).trim() };
}
