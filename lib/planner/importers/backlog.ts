import { basename, dirname, join } from "node:path";
import { parseDocument } from "yaml";
import { namesIn } from "../../os/files.ts";
import { slug } from "../../rules/text.ts";
import { isLitter } from "../../store/layout.ts";
import { splitFrontMatter } from "../../store/parse.ts";
import { lineAt } from "../../store/yaml-document.ts";
import {
  asList,
  asObject,
  asText,
  type Importer,
  isFile,
  itemsIn,
  otherFields,
  paragraphs,
  readSource,
  type Task,
  unreadable,
} from "./task.ts";

function readYaml(file: string, text: string): Record<string, unknown> {
  // Real files hold `assignee: @name`, which is not YAML. People are not imported, so their lines can go.
  const valid = text.replace(/^(assignee|reporter):.*(\n[ \t]*-.*)*/gm, (lines) => lines.replace(/[^\n]/g, ""));
  const document = parseDocument(valid, { schema: "failsafe", prettyErrors: false });
  const [error] = document.errors;
  if (error) throw unreadable(file, lineAt(valid, error.pos[0]), `${error.message}.`);
  return asObject(document.toJS());
}

/** `BACK-007.2`, `task-7.2` and `7.2` are one task: a need can carry an older prefix. */
const numberOf = (id: unknown) =>
  /\d+(\.\d+)*$/.exec(asText(id))?.[0].split(".").map(Number).join(".") ?? asText(id).toLowerCase();

/** Drafts are numbered apart from the tasks. */
const keyOfNeed = (id: unknown) => (/^draft-/i.test(asText(id)) ? `draft-${numberOf(id)}` : numberOf(id));

/**
 * Takes a section out of the page, and returns its text and the rest. It stands between its markers, where it can have
 * headings of its own. Older tasks have only the heading.
 */
function takeSection(page: string, marker: string, heading: string): [section: string, rest: string] {
  const title = `^#{1,3}\\p{Zs}+${heading.replace(" ", "\\p{Zs}+")}[^\\n]*\\n?`;
  const marked = new RegExp(`(?:${title}\\s*)?<!-- *${marker}:BEGIN *-->(.*?)<!-- *${marker}:END *-->`, "imsu");
  const match = marked.exec(page) ?? new RegExp(`${title}(.*?)(?=^##\\p{Zs}|(?!.))`, "imsu").exec(page);
  return [withoutMarkers(match?.[1] ?? ""), match ? page.replace(match[0], "") : page];
}

/** Any other comment is the writer's own text. */
const withoutMarkers = (text: string) => text.replace(/<!-- *([\w:]+:)?(BEGIN|END) *-->\n?/gi, "").trim();

const TAKEN = ["title", "priority", "dependencies", "modified_files"];

function readTask(file: string, text: string, isFinished: (status: string) => boolean): Task {
  const { matter, body } = splitFrontMatter(text);
  const fields = readYaml(file, matter);
  const [key, title] = [numberOf(fields.id), asText(fields.title)];
  if (!key || !title)
    return { key: slug(file.split("/").at(-1) ?? ""), title, needs: [], leftOut: "a page without an id and a title" };
  const [goal, afterGoal] = takeSection(body, "SECTION:DESCRIPTION", "description");
  const [criteria, rest] = takeSection(afterGoal, "AC", "acceptance criteria");
  return {
    key,
    title,
    goal,
    notes: paragraphs(withoutMarkers(rest), otherFields(fields, TAKEN)),
    acceptance: itemsIn(criteria),
    allow: asList(fields.modified_files).map(asText),
    priority: asText(fields.priority),
    needs: asList(fields.dependencies).map(keyOfNeed).filter(Boolean),
    leftOut: isFinished(asText(fields.status).toLowerCase()) ? "finished" : undefined,
  };
}

/** With this file in a project's root, the settings are there, and they can name any folder for the tasks. */
const ROOT_CONFIG = "backlog.config.yml";

function configuredPlace(root: string): string | undefined {
  const file = join(root, ROOT_CONFIG);
  const config = isFile(file) ? readYaml(file, readSource(file)) : {};
  return asText(config.backlog_directory ?? config.backlogDirectory) || undefined;
}

const TASK_FOLDER = /^(tasks|completed|drafts|archive\/(tasks|drafts))(?=\/|$)/;

function whyUnread(path: string): string {
  const [folder] = TASK_FOLDER.exec(dirname(path)) ?? [];
  if (!folder) return "outside Backlog.md's folders of tasks";
  if (folder !== dirname(path)) return "in a subfolder, which Backlog.md does not read either";
  return isLitter(basename(path)) ? "a hidden file or a backup" : "not a .md file";
}

export const backlog: Importer = {
  places: ["backlog", ".backlog"],
  configuredPlace,
  whyUnread,
  read(home, open, root) {
    const configFile = [join(root, ROOT_CONFIG), join(home, "config.yml"), join(home, "config.yaml")].find(isFile);
    const config = configFile ? readYaml(configFile, open(configFile)) : {};
    // Where no status is called Done, the last one means that.
    const statuses = asList(config.statuses).map((status) => asText(status).toLowerCase());
    const done = statuses.includes("done") ? "done" : statuses.at(-1);
    const tasksIn = (folder: string, isFinished: (status: string) => boolean) =>
      namesIn(join(home, folder))
        .filter((name) => name.endsWith(".md") && !isLitter(name))
        .sort()
        .map((name) => join(home, folder, name))
        .filter(isFile)
        .map((file) => readTask(file, open(file), isFinished));
    return [
      ...tasksIn("tasks", (status) => status === "done" || status === done),
      ...tasksIn("completed", () => true),

      ...tasksIn("drafts", () => false).map((task) => ({ ...task, key: `draft-${task.key}` })),
      ...["archive/tasks", "archive/drafts"]
        .flatMap((folder) => tasksIn(folder, () => false))
        .map((task) => ({ ...task, key: `archived-${task.key}`, leftOut: "archived" })),
    ];
  },
};
