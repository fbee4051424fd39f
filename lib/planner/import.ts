// Draft cards from another tool's tasks. A card that was imported once is never written again.

import { appendFileSync, existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { openHost } from "../hosts/open-host.ts";
import { readText } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import { remoteOf } from "../project/project.ts";
import type { HostKind } from "../rules/hosts/host.ts";
import { groupBy, inOrder, unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { globFault, normalGlob } from "../rules/plan/glob-syntax.ts";
import { refuse, refuseAny } from "../rules/refusal.ts";
import { oneLine, slug } from "../rules/text.ts";
import { IMPORTED } from "../store/layout.ts";
import type { NewCard } from "../store/new-cards.ts";
import { cardFiles, freeId, problemsOfNew, takenIds } from "../store/new-cards.ts";
import type { Writer } from "../write/write.ts";
import { writeEffects } from "../write/write.ts";
import { backlog } from "./importers/backlog.ts";
import { beads } from "./importers/beads.ts";
import { taskOfIssue } from "./importers/issues.ts";
import { specKit } from "./importers/spec-kit.ts";
import { priorityOf, readSource, type Task } from "./importers/task.ts";
import { taskMaster } from "./importers/task-master.ts";
import { entriesIn, filesUnder, unreadFile } from "./importers/unread.ts";

export const IMPORTERS = { beads, backlog, taskmaster: taskMaster, speckit: specKit };
export type Tool = keyof typeof IMPORTERS;
export const TOOLS = Object.keys(IMPORTERS) as Tool[];

export interface Imported {
  cards: NewCard[];
  left_out: { source: string; why: string }[];
}

/** Those of the tool's places that exist. The tool itself uses the first. */
export function findSources(root: string, tool: Tool): string[] {
  const { places, configuredPlace } = IMPORTERS[tool];
  const paths = [configuredPlace?.(root) ?? [], places].flat().map((place) => resolve(root, place));
  return unique(paths).filter((path) => existsSync(path));
}

/** By source, the title under which each task was imported. */
function importedTitles(root: string): Map<string, string | undefined> {
  const rows = (readText(join(root, IMPORTED)) ?? "").split(/\r?\n/).map((line) => line.split("\t"));
  return new Map(rows.map(([source = "", title]) => [source, title]));
}

/** Of tasks with one id, the one that was imported under it keeps it. The others get their titles added. */
function toldApart(tasks: readonly Task[], known: ReturnType<typeof importedTitles>): Task[] {
  const twins = groupBy(tasks, ({ key }) => key);
  const longKey = ({ key, title }: Task) => `${key}/${slug(title) || digest(title, 8)}`;
  return tasks.map((task) => {
    const rivals = (twins.get(task.key) ?? []).filter((one) => !known.has(longKey(one)));
    const owner =
      rivals.find(({ title }) => oneLine(title) === known.get(task.key)) ??
      rivals.find(({ leftOut }) => !leftOut) ??
      rivals[0];
    return task === owner ? task : { ...task, key: longKey(task) };
  });
}

/** The tasks at a path, and as left out each file that goes with it and was not opened. */
function readAll(root: string, tool: Tool, path: string, isUsualPlace: boolean): Task[] {
  const { read, whyUnread } = IMPORTERS[tool];
  const opened = new Set<string>();
  function open(file: string): string {
    opened.add(file);
    return readSource(file);
  }
  const tasks = read(path, open, root);

  const isFolder = statSync(path).isDirectory();
  // A file that the person has named could lie anywhere, so what is beside it is not the tool's.
  if (!isFolder && !isUsualPlace) return tasks;
  const folder = isFolder ? path : dirname(path);
  const files = isFolder ? filesUnder(folder, [...opened]) : entriesIn(folder);
  const reasonFor = (file: string) =>
    existsSync(file) ? whyUnread(relative(folder, file)) : "a link that leads to no file";
  const unread = files.filter((file) => !opened.has(file));
  return [...tasks, ...unread.map((file) => unreadFile(root, file, reasonFor(file)))];
}

export function readTasks(root: string, tool: Tool, given?: string): Task[] {
  const { places, otherwise = "Give its path: forge import <tool> <path>" } = IMPORTERS[tool];
  const [path, ...others] = given === undefined ? findSources(root, tool) : [given];
  if (!path || !existsSync(path)) refuse(`${given ?? places.join(" or ")} was not found.`, otherwise);
  const wantsFile = /\.jsonl?$/.test(places[0] ?? "");
  if (statSync(path).isDirectory() ? wantsFile : !wantsFile && !(tool === "speckit" && path.endsWith(".md")))
    refuse(
      `${path} is a ${wantsFile ? "folder" : "file"}.`,
      `Give a ${wantsFile ? "file" : "folder"} such as ${places[0]}.`,
    );
  const tasks = readAll(root, tool, resolve(path), given === undefined);
  const unused = others.map((other) => unreadFile(root, other, `only ${relative(root, path)} is read`));
  return withSources(root, tool, [...tasks, ...unused]);
}

export async function readIssues({ repo, plan }: Project, kind: HostKind, labels: readonly string[]): Promise<Task[]> {
  const host = await openHost(repo, remoteOf(plan), kind);
  // An issue that is closed or opened meanwhile shifts the pages, so one can come twice.
  const issues = new Map((await host.issues(labels)).map((issue) => [issue.number, issue]));
  return withSources(repo.root, kind, [...issues.values()].map(taskOfIssue));
}

function withSources(root: string, tool: Tool | HostKind, read: readonly Task[]): Task[] {
  const sourceOf = (key: string) => oneLine(`${tool}:${key}`);
  const tasks = read.map((task) => ({ ...task, key: sourceOf(task.key), needs: task.needs.map(sourceOf) }));
  return toldApart(tasks, importedTitles(root));
}

export function planImport({ repo, state }: Project, tasks: readonly Task[]): Imported {
  const known = importedTitles(repo.root);
  const ids = new Map(state.facts.plan.cards.flatMap(({ source, id }) => (source ? [[source, id] as const] : [])));
  const taken = takenIds(state);
  const left_out: Imported["left_out"] = [];
  const fresh = new Map<string, Task>();
  for (const task of tasks) {
    const why = task.leftOut ?? (ids.has(task.key) || known.has(task.key) ? "imported before" : undefined);
    if (why) left_out.push({ source: task.key, why });
    else {
      const id = freeId(slug(task.title) || task.key, taken);
      taken.add(id);
      ids.set(task.key, id);
      fresh.set(task.key, task);
    }
  }
  const all = new Map(tasks.map(({ key, leftOut }) => [key, leftOut]));
  const rank = new Map(
    inOrder(fresh.keys(), (key) => fresh.get(key)?.needs ?? []).order.map((key, index) => [key, index]),
  );
  const cards = [...fresh.values()].map(
    ({
      key,
      title,
      goal,
      notes,
      acceptance,
      allow = [],
      priority: urgency = "",
      needs,
      links = [],
      mentions = [],
    }): NewCard => {
      const leave = (what: string, why: string) => {
        left_out.push({ source: `${key}'s ${what}`, why });
        return [];
      };
      const priority = priorityOf(urgency);
      if (urgency && priority === undefined) leave(`priority ${urgency}`, "it is no known priority");
      for (const link of links) leave(link, "it is not a need");
      for (const path of mentions) leave(`path ${path}`, "the task only refers to it");
      const needed = unique(needs).flatMap((need) => {
        if (!all.has(need)) return leave(`need of ${need}`, "there is no such task");
        const closed = all.get(need);
        if (closed && !closed.startsWith("finished")) return leave(`need of ${need}`, "that task is left out");
        return (rank.get(need) ?? 0) >= (rank.get(key) ?? 0)
          ? leave(`need of ${need}`, "it would close a cycle")
          : (ids.get(need) ?? []);
      });
      const paths = allow.filter(Boolean).flatMap((path) => {
        if (globFault(normalGlob(path))) return leave(`path ${path}`, "it is no path of the repository");
        if (/^[*?./]+$/.test(normalGlob(path))) return leave(`path ${path}`, "it would allow the whole repository");
        // In these tools' paths a bracket is part of a name, as in app/[id]/page.tsx.
        return path.replace(/(?<!\\)[[\]]/g, "\\$&");
      });
      return {
        id: ids.get(key) ?? "",
        title: oneLine(title),
        draft: true,
        goal,
        needs: needed,
        priority,
        acceptance,
        allow: paths,
        notes,
        source: key,
      };
    },
  );
  refuseAny(problemsOfNew(state, cards));
  return { cards, left_out };
}

export async function applyImport(writer: Writer, { cards }: Imported): Promise<void> {
  const { root } = writer.repo;
  await writeEffects(writer, cardFiles(cards));
  if (cards.length > 0)
    appendFileSync(join(root, IMPORTED), cards.map(({ source, title }) => `${source}\t${title}\n`).join(""));
}
