// Whether a proposed card's paths and commands can work in this repository.

import { listFiles } from "../git/objects.ts";
import { readGround } from "../preflight/cards.ts";
import { baseCommit, type Project } from "../project/project.ts";
import type { CardFile } from "../rules/generated/formats.ts";
import { normalGlob } from "../rules/plan/glob-syntax.ts";
import { commandFault, isLostToGit } from "../rules/plan/hopeless.ts";
import { outOfScope } from "../rules/plan/scope.ts";

type Proposed = { id: string } & Pick<CardFile, "allow" | "verify">;

export async function groundingProblems(project: Project, cards: readonly Proposed[]): Promise<string[]> {
  const files = (await listFiles(project.repo, baseCommit(project))).map(([path]) => path);
  const normal = cards.map(({ allow, verify }) => ({ allow: allow.map(normalGlob), verify }));
  const ground = await readGround(project, normal, true);
  const { protect } = ground;

  const verifyFault = (command: string) => commandFault(command, ground, true)?.problem.replace(/\.$/, "");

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
