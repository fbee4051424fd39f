import { basename, dirname, join } from "node:path";
import { namesIn } from "../../os/files.ts";
import { unique } from "../../rules/lists.ts";
import { slug } from "../../rules/text.ts";
import { type Importer, isFile, type Task } from "./task.ts";

const TASK = /^[ \t]*(?:[-*+]|\d+\.) +\[(.)\] +(.*)$/gm;
const NUMBERED = /^(\[\w+\] *)*\**T\d+/;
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
    const looksLikeFile = word.startsWith("`") ? /\.[a-z]\w{0,4}$/.test(path) : /\/.*\.\w+$/.test(path);
    // A bare name, such as Node.js, is a path only if the repository has that file.
    const isAtRoot = /^[\w.-]+$/.test(path) && isFile(join(root, path));
    return (looksLikeFile || isAtRoot || /\w\/$/.test(path)) && !path.includes("://") ? path : [];
  });
}

/** What follows these words is to be read or left alone: the rest of the clause, or the next word. */
const LEFT_ALONE = /\b(do not|don['’]t|must not|never|without|except)\b.*?(?=[;)]|[.,] |$)/gi;
const REFERRED_TO = /\b(follow(ing)?|see|per|from|like|against|according to|based on|(as|defined|described) in) +\S+/gi;

/** The paths that a task is to change. "`a.ts` in `src/`" is one file, and not all of that folder. */
function targetsIn(text: string, root: string) {
  const joined = text.replace(/`([\w.-]+\.\w+)` (?:in|under|inside) `?([^`\s]+\/)`?(?![\w[])/g, "`$2$1`");
  const allow = pathsIn(joined.replace(LEFT_ALONE, "").replace(REFERRED_TO, ""), root);
  return { allow, named: pathsIn(joined, root) };
}

const NO_TASKS = 'no line such as "- [ ] T001 …"';

function whyLeftOut(tasks: number, open: number): string | undefined {
  if (tasks === 0) return NO_TASKS;
  return open === 0 ? "finished" : undefined;
}

/** A phase is a card. Its checkpoint has no automatic test, so it stays a note: as a checkpoint it would stop every run. */
function phasesIn(file: string, text: string, root: string): Task[] {
  const feature = basename(dirname(file));
  const page = text.replace(/\p{Zs}/gu, " ").replace(/^ *```.*?^ *```|`[^`\n]*`|<!--.*?-->/gms, (found) => {
    if (found.startsWith("<")) return "";
    return found.includes("\n") ? found.replace(/^/gm, IN_CODE) : found;
  });
  const tasks: Task[] = [];
  const others: Task[] = [];
  for (const phase of page.split(/^(?= {0,3}##[ \t]| {0,3}#+[ \t]+\**Phase )/im)) {
    const lines = [...phase.matchAll(TASK)];

    const [first = "", heading = ""] = /^ *#+[ \t]+(.*)\n?/.exec(phase) ?? [];
    const [, number = "", title = heading] =
      /^Phase +([\w.]+)\s*[:–—-]?\s*(.*)/i.exec(heading.replaceAll("**", "")) ?? [];
    if (!number && !lines.some(([, , text = ""]) => NUMBERED.test(text))) {
      const key = `${feature}/${slug(heading) || "preamble"}`;
      if (phase.slice(first.length).trim())
        others.push({ key, title: "", needs: [], leftOut: "a section that is no phase" });
      continue;
    }
    const open = lines.flatMap(([, box = "", text = ""]) => (/x/i.test(box) ? [] : text));
    const targets = open.filter((text) => NUMBERED.test(text)).map((text) => targetsIn(text, root));
    const allow = unique(targets.flatMap((one) => one.allow));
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
      allow,
      mentions: unique(targets.flatMap(({ named }) => named)).filter((path) => !allow.includes(path)),
      priority: /\(Priority: (P\d)\)/i.exec(title)?.[1],
      needs: before ? [before.key] : [],
      leftOut: whyLeftOut(lines.length, open.length),
    });
  }
  return tasks.length > 0 ? [...tasks, ...others] : [{ key: feature, title: "", needs: [], leftOut: NO_TASKS }];
}

export const specKit: Importer = {
  places: ["specs"],
  whyUnread: (path) =>
    /(^|\/)tasks[^/]*\.md$/i.test(path)
      ? "not a feature's tasks.md, so it is read only if you give its path"
      : "not a feature's tasks.md",
  read(path, open, root) {
    const files = path.endsWith(".md")
      ? [path]
      : ["", ...namesIn(path).sort()].map((name) => join(path, name, "tasks.md"));
    return files.filter(isFile).flatMap((file) => phasesIn(file, open(file), root));
  },
};
