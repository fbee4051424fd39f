import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { namesIn } from "../../os/files.ts";
import { unique } from "../../rules/lists.ts";
import { slug } from "../../rules/text.ts";
import { type Importer, readSource, type Task } from "./task.ts";

const TASK = /^\s*[-*] +\[([ xX])\] +(\**T\d+.*)$/gm;
const PATH = /(?<=^|[\s`("])(?:[\w.@-]+\/)+[\w.@*-]*|(?<=`)[\w-]+\.[a-z]\w{0,4}(?=`)/g;

const labelled = (phase: string, label: string) =>
  new RegExp(`^\\s*\\*\\*${label}:?\\*\\*:? *(.+)$`, "mi").exec(phase)?.[1]?.trim();

/** A phase is a card. Its checkpoint has no automatic test, so it stays a note: as a checkpoint it would stop every run. */
function phasesIn(file: string): Task[] {
  const tasks: Task[] = [];
  for (const phase of readSource(file)
    .replace(/\p{Zs}/gu, " ")
    .replace(/^ *```[\s\S]*?^ *```|<!--[\s\S]*?-->/gm, "")
    .split(/^## +/m)) {
    const [, number, title = ""] = /^Phase +([\w.]+)\s*[:–-]?\s*(.*)/i.exec(phase) ?? [];
    const lines = [...phase.matchAll(TASK)];
    if (!number || lines.length === 0) continue;
    const open = lines.filter(([, box]) => box === " ").map(([, , text = ""]) => text.trim());
    const paths = open
      .flatMap((text) => text.match(PATH) ?? [])
      .filter((path) => !path.endsWith("/..."))
      .map((path) => path.replace(/\.+$/, ""))
      // The whole repository, as in `go test ./...`, is no path of a card's.
      .filter((path) => /\.\w+$|\/$/.test(path) && /\w/.test(path));
    const checkpoint = labelled(phase, "Checkpoint");
    const before = tasks.findLast(({ leftOut }) => !leftOut);
    const name = title.replace(/\(Priority: P\d\).*/i, "").trim() || `Phase ${number}`;
    tasks.push({
      // Phases and stories are numbered anew whenever one is put in between.
      key: `${basename(dirname(file))}/${slug(name.replace(/^User Story +\d+/i, ""), 80) || number}`,
      title: name,
      goal: labelled(phase, "Goal") ?? labelled(phase, "Purpose"),
      notes: [...open.map((text) => `- ${text}`), ...(checkpoint ? [`Checkpoint: ${checkpoint}`] : [])].join("\n"),
      acceptance: [labelled(phase, "Independent Test") ?? []].flat(),
      allow: unique(paths),
      priority: /\(Priority: (P\d)\)/i.exec(title)?.[1],
      needs: before ? [before.key] : [],
      leftOut: open.length === 0 ? "finished" : undefined,
    });
  }
  return tasks;
}

export const specKit: Importer = {
  places: ["specs"],
  read(path) {
    const files = path.endsWith(".md")
      ? [path]
      : ["", ...namesIn(path).sort()].map((name) => join(path, name, "tasks.md"));
    return files.filter((file) => existsSync(file)).flatMap(phasesIn);
  },
};
