// Whether a proposed card's paths and commands can work in this repository.

import { listFiles } from "../git/objects.ts";
import { which } from "../os/which.ts";
import { readGround } from "../preflight/cards.ts";
import { baseCommit, type Project } from "../project/project.ts";
import type { CardFile } from "../rules/generated/formats.ts";
import { normalGlob } from "../rules/plan/glob-syntax.ts";
import { commandFault, isLostToGit } from "../rules/plan/hopeless.ts";
import { matchesAny, outOfScope } from "../rules/plan/scope.ts";

type Proposed = { id: string } & Pick<CardFile, "allow" | "verify">;

export async function groundingProblems(project: Project, cards: readonly Proposed[]): Promise<string[]> {
  const files = (await listFiles(project.repo, baseCommit(project))).map(([path]) => path);
  const ground = await readGround(
    project,
    cards.flatMap(({ allow }) => allow.map(normalGlob)),
    true,
  );
  const { protect, planned } = ground;

  /** The planner is held to more than a person, who may know that a check builds the script that it then runs. */
  function verifyFault(command: string): string | undefined {
    const script = /^(?:\.\/)?([\w./-]*\/[\w.-]+|(?<=\.\/)[\w.-]+)(?=\s|$)/.exec(command)?.[1];
    const exists =
      !script ||
      files.includes(script) ||
      matchesAny(script, planned) ||
      which(`./${script}`, project.repo.root) ||
      which(script, "/");
    return exists ? commandFault(command, ground)?.problem.replace(/\.$/, "") : `${script} is not installed`;
  }

  function pathFault(glob: string): string | undefined {
    const why = outOfScope(glob, { allow: ["**"], forbid: [], protect });
    if (why) return why;
    if (isLostToGit(glob, ground)) return "is ignored by git";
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
    ...faults(id, verify, verifyFault),
  ]);
}
