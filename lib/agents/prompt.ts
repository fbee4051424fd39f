// What an agent is told: its charter, the project's own rules, and the material of this call.

import { join } from "node:path";
import type { Place } from "../git/git.ts";
import { readTexts } from "../git/objects.ts";
import { template } from "../os/build.ts";
import { writeWhole } from "../os/files.ts";
import { schemas } from "../rules/generated/compiled.js";
import type { Defaults } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { ROLES, type Role } from "../rules/sets.ts";
import { slug } from "../rules/text.ts";
import type { Task } from "./adapter.ts";
import { readRootInstructions } from "./instructions.ts";

/** Headings and their text. One without text is left out. */
export type Sections = Record<string, string | undefined>;

export interface ProjectRules {
  instructions: string;
  charters: Map<Role, string | undefined>;
}

/** `base` is a commit that holds no unlanded work, so that an engineer cannot rewrite what any reviewer is told. */
export async function readProjectRules(place: Place, base: string): Promise<ProjectRules> {
  const [charters, instructions] = await Promise.all([
    readTexts(
      place,
      base,
      ROLES.map((role) => `.forge/charters/${role}.md`),
    ),
    readRootInstructions(place, base),
  ]);
  return { instructions, charters: new Map(ROLES.map((role, index) => [role, charters[index]])) };
}

export const bullets = (items: readonly string[]): string =>
  items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");

const charter = (name: string) => template("charters", `${name}.md`);

export function sectionsText(sections: Sections): string {
  return Object.entries(sections)
    .flatMap(([heading, text]) => (text?.trim() ? `# ${heading}\n\n${text.trim()}\n` : []))
    .join("\n");
}

const INSTRUCTIONS_HEADING =
  "This project's instructions (where they tell you to commit, push or ask, your charter wins)";

export function promptFor(role: Role, task: Task, rules: ProjectRules, defaults: Defaults, material: Sections): string {
  const sections: Sections = {
    "This project's additions to your charter": rules.charters.get(role),
    // They are about writing code, which a manager neither does nor reviews.
    [INSTRUCTIONS_HEADING]: role === "manager" ? undefined : rules.instructions,
    "Standing answers": bullets(Object.entries(defaults).map(([topic, answer]) => `${topic}: ${answer}`)),
    ...material,
  };
  return [...unique([role, task]).map(charter), sectionsText(sections)].join("\n");
}

const LONGEST_INLINE = 8 * 1024;
const OPENING = 1024;

/** Of a long section the prompt gets the beginning, and the path of a file in `folder` that holds it all. */
export function byPathIfLong(sections: Sections, folder: string): Sections {
  const entries = Object.entries(sections).map(([heading, text = ""]) => {
    if (text.length <= LONGEST_INLINE) return [heading, text];
    const file = join(folder, `${slug(heading)}.md`);
    writeWhole(file, text);
    return [heading, `${text.slice(0, OPENING)}…\n\nThis is only the beginning. Read all of it in ${file}`];
  });
  return Object.fromEntries(entries);
}

/** Without `$schema`, which Claude Code is particular about. */
export function schemaFor(task: Task): object {
  const { $schema: _, ...schema } = schemas[task];
  return schema;
}
