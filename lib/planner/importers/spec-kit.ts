import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { namesIn, peek } from "../../os/files.ts";
import { unique } from "../../rules/lists.ts";
import { slug } from "../../rules/text.ts";
import { type Importer, readSource, type Task } from "./task.ts";

const TASK = /^[ \t]*(?:[-*+]|\d+\.) +\[([ xX])\] +(\**T\d+.*)$/gm;
const FINISHED_TASK = /^[ \t]*(?:[-*+]|\d+\.) +\[[xX]\] .*\n?/gm;
/** Begins each line of a code block while the page is taken apart, so that an example there is no task. */
const IN_CODE = "\0";

const labelled = (label: string) => new RegExp(`^ *\\*\\*(?:${label}):?\\*\\*:? *(.+)\\n?`, "mi");
const [GOAL, TEST] = [labelled("Goal|Purpose"), labelled("Independent Test")];

/** A word is taken whole or not at all, since the beginning of a path would allow all of its folder. */
function pathsIn(text: string, root: string): string[] {
  const words = text.match(/`[^`\s]+`|[^`\s]+/g) ?? [];
  return words.flatMap((word) => {
    const path = word.replace(/^[`"'“‘(]+|[`"'”’),;:!?]*\.?$/g, "");
    const isFile = word.startsWith("`") ? /\.[a-z]\w{0,4}$/.test(path) : /\/.*\.\w+$/.test(path);
    // A bare name, such as Node.js, is a path only if the repository has that file.
    const isAtRoot = /^[\w.-]+$/.test(path) && peek(() => statSync(join(root, path)))?.isFile();
    return (isFile || isAtRoot || /\w\/$/.test(path)) && !path.includes("://") ? path : [];
  });
}

const NO_TASKS = 'no line such as "- [ ] T001 …"';

function whyLeftOut(tasks: number, open: number): string | undefined {
  if (tasks === 0) return NO_TASKS;
  return open === 0 ? "finished" : undefined;
}

/** A phase is a card. Its checkpoint has no automatic test, so it stays a note: as a checkpoint it would stop every run. */
function phasesIn(file: string, root: string): Task[] {
  const feature = basename(dirname(file));
  const page = readSource(file)
    .replace(/\p{Zs}/gu, " ")
    .replace(/<!--.*?-->/gs, "")
    .replace(/^ *```.*?^ *```/gms, (block) => block.replace(/^/gm, IN_CODE));
  const tasks: Task[] = [];
  for (const phase of page.split(/^(?= {0,3}##[ \t]| {0,3}#+[ \t]+\**Phase )/im)) {
    const lines = [...phase.matchAll(TASK)];

    const [first = "", heading = ""] = /^ *#+[ \t]+(.*)\n?/.exec(phase) ?? [];
    const [, number = "", title = heading] =
      /^Phase +([\w.]+)\s*[:–—-]?\s*(.*)/i.exec(heading.replaceAll("**", "")) ?? [];
    if (lines.length === 0 && !number) continue;
    const open = lines.flatMap(([, box, text = ""]) => (box === " " ? text : []));
    const before = tasks.findLast(({ leftOut }) => !leftOut);
    const name = title.replace(/\(Priority: P\d\).*/i, "").trim() || (number ? `Phase ${number}` : feature);
    const rest = phase.slice(first.length).replace(GOAL, "").replace(TEST, "").replace(FINISHED_TASK, "");
    tasks.push({
      // Phases and stories are numbered anew whenever one is put in between.
      key: `${feature}/${slug(name.replace(/^User Story +\d+/i, ""), 80) || number}`,
      title: name,
      goal: GOAL.exec(phase)?.[1]?.trim(),
      notes: rest
        .replaceAll(IN_CODE, "")
        .replace(/\n{3,}/g, "\n\n")
        .replace(/\n-{3,}\s*$/, "")
        .trim(),
      acceptance: [TEST.exec(phase)?.[1]?.trim() ?? []].flat(),
      allow: unique(open.flatMap((text) => pathsIn(text, root))),
      priority: /\(Priority: (P\d)\)/i.exec(title)?.[1],
      needs: before ? [before.key] : [],
      leftOut: whyLeftOut(lines.length, open.length),
    });
  }
  return tasks.length > 0 ? tasks : [{ key: feature, title: "", needs: [], leftOut: NO_TASKS }];
}

export const specKit: Importer = {
  places: ["specs"],
  read(path, root) {
    const files = path.endsWith(".md")
      ? [path]
      : ["", ...namesIn(path).sort()].map((name) => join(path, name, "tasks.md"));
    return files.filter((file) => existsSync(file)).flatMap((file) => phasesIn(file, root));
  },
};
