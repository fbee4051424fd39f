import {
  asList,
  asObject,
  asText,
  type Importer,
  leftOutFor,
  otherFields,
  paragraphs,
  parseJson,
  type Task,
  unreadable,
} from "./task.ts";

const TEXTS = ["title", "description", "details", "testStrategy"];
const TAKEN = [...TEXTS, "priority", "dependencies", "subtasks"];

function stepText(step: Record<string, unknown>): string {
  const head = [step.title, step.description].map(asText).filter(Boolean).join(": ");
  const parts = [head, step.details, step.testStrategy, otherFields(step, [...TEXTS, "parentId", "parentTaskId"])];
  return `- ${parts.map(asText).filter(Boolean).join("\n").replaceAll("\n", "\n  ")}`;
}

/** A subtask is a step of its task's one commit, so the open ones become notes. */
function taskOf(tag: string, task: Record<string, unknown>): Task {
  const keyOf = (id: unknown) => `${tag}/${asText(id).split(".")[0]}`;
  const steps = asList(task.subtasks)
    .map(asObject)
    .filter(({ status }) => !leftOutFor(status));
  // In a subtask, a bare number is a sibling, and only a dotted id can name another task.
  const lifted = steps.flatMap(({ dependencies }) => asList(dependencies)).filter((id) => asText(id).includes("."));
  const closed = leftOutFor(task.status);
  const whyClosed = closed === "finished" && steps.length > 0 ? "finished, though a subtask is open" : closed;
  return {
    key: keyOf(task.id),
    title: asText(task.title),
    goal: asText(task.description),
    notes: paragraphs(task.details, steps.map(stepText).join("\n"), otherFields(task, TAKEN)),
    acceptance: [asText(task.testStrategy)].filter(Boolean),
    priority: asText(task.priority),
    needs: [...asList(task.dependencies), ...lifted].map(keyOf).filter((key) => key !== keyOf(task.id)),
    leftOut: whyClosed ?? (asText(task.title) ? undefined : "without a title"),
  };
}

/** A file from before there were tags has its list and its metadata at the top. */
function tagsIn(document: Record<string, unknown>): { tag: string; list: unknown }[] {
  return Object.entries(document).flatMap(([tag, held]) => {
    if (tag === "tasks" && Array.isArray(held)) return { tag: "master", list: held };
    const list = asObject(held).tasks;
    return list === undefined && /^meta(data)?$/.test(tag) ? [] : { tag, list };
  });
}

export const taskMaster: Importer = {
  places: [".taskmaster/tasks/tasks.json"],
  whyUnread: () => "of Task Master's files, only tasks.json is read",
  read(file, open) {
    const tags = tagsIn(parseJson(file, open(file)));
    if (!tags.some(({ list }) => Array.isArray(list))) throw unreadable(file, 1, "It holds no list of tasks.");
    return tags.flatMap(({ tag, list }) =>
      Array.isArray(list)
        ? list.map((task) => taskOf(tag, asObject(task)))
        : { key: tag, title: "", needs: [], leftOut: "a tag without a list of tasks" },
    );
  },
};
