// Asking for cards until they would pass `forge check`.
import type { Request } from "../agents/adapter.ts";
import { bullets, type Sections } from "../agents/prompt.ts";
import type { Project } from "../project/project.ts";
import type { CardsOutput } from "../rules/generated/formats.ts";
import { sizeHint } from "../rules/plan/hints.ts";
import { refuse } from "../rules/refusal.ts";
import { fenced, listed } from "../rules/text.ts";
import { takenIds } from "../store/new-cards.ts";
import { groundingProblems } from "./grounding.ts";
import type { Planner } from "./planning-session.ts";

const ROUNDS = 3;

/** `check` names what is wrong with an answer. Nothing is written until one has no fault. */
export async function propose(
  { ask, session }: Planner,
  project: Project,
  material: Sections,
  fields: Partial<Request>,
  check: (output: CardsOutput) => string[],
): Promise<CardsOutput> {
  const { config } = session.plan;
  const terms = {
    "Ids that are taken": listed([...takenIds(project.state)], 2000),
    "The project's commands": bullets(
      Object.entries({ setup: config.setup, test: config.test, smoke: config.smoke }).flatMap(([name, command]) =>
        command ? `${name}: ${command}` : [],
      ),
    ),
    "Paths that no card may touch": bullets(config.protect),
  };
  let correction: Sections = {};
  for (let round = 1; ; round++) {
    const output = await ask("cards", { ...material, ...terms, ...correction }, { ...fields, round });
    const own = check(output);
    const problems = own.length > 0 ? own : await groundingProblems(project, output.cards);
    if (problems.length === 0) {
      for (const text of output.cards.flatMap((card) => sizeHint(card) ?? []))
        session.journal.add({ type: "suggestion", text });
      return output;
    }
    if (round === ROUNDS)
      refuse(
        `After ${ROUNDS} rounds the planner's cards still do not hold, so none was written:\n${bullets(problems)}`,
        "Run the command again, or write the cards yourself: forge add makes one, and a draft is a file to fill in.",
      );
    correction = {
      "Your last answer": fenced(JSON.stringify(output), "json"),
      "What is wrong with it": bullets(problems),
    };
  }
}

export const asSentences = (problems: readonly { file?: string; problem: string; cure: string }[]): string[] =>
  problems.map(({ file, problem, cure }) => `${file ? `${file}: ` : ""}${problem} ${cure}`);
