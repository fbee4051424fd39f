// Whether a proposed card's paths and commands can work in this repository.

import { join } from "node:path";
import { listFiles } from "../git/objects.ts";
import { readText } from "../os/files.ts";
import { which } from "../os/which.ts";
import { baseCommit, type Project } from "../project/project.ts";
import type { CardFile } from "../rules/generated/formats.ts";
import { normalGlob } from "../rules/plan/glob-syntax.ts";
import { matchesAny, outOfScope } from "../rules/plan/scope.ts";
import { parsed } from "../rules/text.ts";

type Proposed = { id: string } & Pick<CardFile, "allow" | "verify">;

const BUILTINS = new Set(["cd", "test", "true", "export", "set", "if", "for", "echo"]);

export async function groundingProblems(project: Project, cards: readonly Proposed[]): Promise<string[]> {
  const { repo, state } = project;
  const files = (await listFiles(repo, baseCommit(project))).map(([path]) => path);
  const planned = cards.flatMap(({ allow }) => allow.map(normalGlob));
  const { scripts = {} } =
    parsed<{ scripts?: Record<string, string> }>(readText(join(repo.root, "package.json")) ?? "") ?? {};
  const { protect } = state.facts.plan.config;

  function commandFault(command: string): string | undefined {
    const program = /^[\w./-]+(?=\s|$)/.exec(command)?.[0]?.replace(/^\.\//, "");
    const script =
      /^(?:npm|pnpm|yarn) run ([\w:.-]+)/.exec(command)?.[1] ?? (/^npm test\b/.test(command) ? "test" : undefined);
    const exists =
      !program ||
      BUILTINS.has(program) ||
      files.includes(program) ||
      matchesAny(program, planned) ||
      which(program, repo.root);
    if (!exists) return `${program} is not installed`;
    return script && !(script in scripts) && !matchesAny("package.json", planned)
      ? `package.json has no script "${script}"`
      : undefined;
  }

  function pathFault(glob: string): string | undefined {
    const why = outOfScope(glob, { allow: ["**"], forbid: [], protect });
    if (why) return why;
    // New files are expected. A new top-level folder for a file that exists elsewhere is a slip.
    const [top, ...rest] = glob.split("/");
    const twin =
      rest.length > 0 &&
      !files.some((path) => path.startsWith(`${top}/`)) &&
      files.find((path) => path.endsWith(`/${rest.join("/")}`));
    return twin ? `does not exist, and ${twin} does` : undefined;
  }

  const faults = (id: string, values: readonly string[], faultOf: (value: string) => string | undefined) =>
    values.flatMap((value) => (faultOf(value) ? `${id}: "${value}": ${faultOf(value)}.` : []));
  return cards.flatMap(({ id, allow, verify }) => [
    ...faults(id, allow.map(normalGlob), pathFault),
    ...faults(id, verify, commandFault),
  ]);
}
