import {
  asList,
  asObject,
  asText,
  type Importer,
  itemsIn,
  paragraphs,
  parseJson,
  priorityOf,
  readSource,
  type Task,
  unreadable,
} from "./task.ts";

const LEFT_OUT = new Map([
  ["closed", "finished"],
  ["tombstone", "deleted"],
]);

export const beads: Importer = {
  places: [".beads/issues.jsonl"],
  otherwise: "Newer versions of Beads keep their data elsewhere. Write the file with: bd export -o .beads/issues.jsonl",
  read: (file) =>
    readSource(file)
      .split("\n")
      .flatMap((line, index): Task[] => {
        if (line.trim() === "") return [];
        const row = parseJson(file, line, index + 1);
        if (row._type === "memory")
          return [{ key: `memory-${index}`, title: "", needs: [], leftOut: "a memory, not a task" }];
        const [key, title] = [asText(row.id), asText(row.title)];
        const leftOut = LEFT_OUT.get(asText(row.status));
        if (!key || (!title && !leftOut)) throw unreadable(file, index + 1, "This row has no id or no title.");
        // Only `blocks` is a need: `parent-child` is hierarchy.
        const blockers = asList(row.dependencies)
          .map(asObject)
          .filter(({ type, issue_id = key }) => type === "blocks" && issue_id === key);
        const needs = blockers.map(({ depends_on_id }) => asText(depends_on_id));
        const acceptance = itemsIn(asText(row.acceptance_criteria));
        return [
          {
            key,
            title,
            goal: asText(row.description),
            notes: paragraphs(row.design, row.notes),
            acceptance,
            priority: priorityOf(row.priority),
            needs,
            leftOut,
          },
        ];
      }),
};
