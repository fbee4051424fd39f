import type { Issue } from "../../rules/hosts/host.ts";
import { itemsIn, type Task } from "./task.ts";

/** The open boxes of an issue's task list are its criteria. What a template hides in HTML comments is left out. */
export function taskOfIssue({ number, title, body }: Issue): Task {
  const goal = body
    .replace(/<!--.*?-->/gs, "")
    .replaceAll("\r\n", "\n")
    .trim();
  const boxes = goal.match(/^[ \t]*[-*+][ \t]+\[ \].*/gm) ?? [];
  return { key: String(number), title, goal, acceptance: itemsIn(boxes.join("\n")), needs: [] };
}
