import {
  asList,
  asObject,
  asText,
  type Importer,
  itemsIn,
  leftOutFor,
  otherFields,
  paragraphs,
  parseJson,
  type Task,
  unreadable,
} from "./task.ts";

const TAKEN = ["title", "description", "design", "notes", "acceptance_criteria", "priority", "dependencies"];

export const beads: Importer = {
  places: [".beads/issues.jsonl"],
  otherwise: "Newer versions of Beads keep their data elsewhere. Write the file with: bd export -o .beads/issues.jsonl",
  whyUnread: () => "of Beads' files, only issues.jsonl is read",
  read: (file, open) =>
    open(file)
      .split("\n")
      .flatMap((line, index): Task[] => {
        if (line.trim() === "") return [];
        const row = parseJson(file, line, index + 1);
        if (row._type === "memory")
          return [{ key: `memory-${index}`, title: "", needs: [], leftOut: "a memory, not a task" }];
        const [key, title] = [asText(row.id), asText(row.title)];
        const leftOut = leftOutFor(row.status);
        if (!key || (!title && !leftOut)) throw unreadable(file, index + 1, "This row has no id or no title.");
        // Only `blocks` is a need: `parent-child` is hierarchy.
        const all = asList(row.dependencies)
          .map(asObject)
          .map(({ type, depends_on_id }) => ({ type: asText(type).toLowerCase(), to: asText(depends_on_id) }));
        const needs = all.flatMap(({ type, to }) => (type === "blocks" ? to : []));
        const links = all.flatMap(({ type, to }) => (type === "blocks" ? [] : `${type} link to ${to}`));
        const acceptance = itemsIn(asText(row.acceptance_criteria));
        return [
          {
            key,
            title,
            goal: asText(row.description),
            notes: paragraphs(row.design, row.notes, otherFields(row, TAKEN)),
            acceptance,
            priority: asText(row.priority),
            needs,
            links,
            leftOut,
          },
        ];
      }),
};
