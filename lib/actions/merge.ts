// Moving passed cards into staging.
import { type Project, rereadProject } from "../project/project.ts";
import { refuse } from "../rules/refusal.ts";
import { cardIn } from "../rules/state/find.ts";
import { isWhole, unmergedUnder } from "../rules/state/stack.ts";
import type { State } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import type { Session } from "../session/session.ts";
import type { Checker } from "../worktrees/checker.ts";
import { withVariables } from "../worktrees/command-runner.ts";
import { recordRejection } from "./failure.ts";
import { stageCard } from "./stage.ts";

/** Refuses unless each card can be merged, given that the others are too. */
export function checkMergeable(state: State, ids: readonly string[]): void {
  const all = new Set(ids.flatMap((id) => [id, ...state.graph.partners(id)]));
  for (const id of ids) {
    const view = cardIn(state, id);
    if (view.state === "staged") continue;
    if (view.state !== "passed")
      refuse(`${id} is ${view.state}, and only a passed card can be merged. ${view.why}`, `forge show ${id}`);
    if (!isWhole(state, view))
      refuse(
        `${id} is one unit with ${listed(state.graph.partners(id))}, and not all of them have passed.`,
        "forge status",
      );
    const under = unmergedUnder(state, id).filter((other) => !all.has(other));
    if (under.length > 0)
      refuse(
        `${id} was built on ${listed(under)}, which must be merged first.`,
        `forge merge ${[...under, id].join(" ")}`,
      );
  }
}

/** Returns whether it went in. If it did not, that is recorded as its failure. */
export async function mergeCard(
  session: Session,
  project: Project,
  card: string,
  checker: Checker,
  slot = 0,
): Promise<boolean> {
  const { journal, runner, say } = session;
  journal.add({ type: "step", card, text: "staging" });
  const rejected = await stageCard(
    withVariables(runner, { FORGE_CARD: card, FORGE_SLOT: String(slot) }),
    project,
    card,
    checker,
    say,
  );
  if (rejected) await recordRejection(session, project, rejected);
  else journal.add({ type: "ended", card, outcome: "staged", note: "" });
  return !rejected;
}

/** Merges those of the cards that are passed, each after what it was built on. Returns whether all went in. */
export async function mergeCards(
  session: Session,
  start: Project,
  ids: readonly string[],
  checker: Checker,
): Promise<boolean> {
  const left = new Set(ids);
  let clean = true;
  for (let project = start; ; project = await rereadProject(start.repo, session.plan)) {
    const { state } = project;
    const card = [...left].find((id) => {
      const view = cardIn(state, id);
      return view.state === "passed" && isWhole(state, view) && unmergedUnder(state, id).length === 0;
    });
    if (card === undefined) return clean;
    left.delete(card);
    if (!(await mergeCard(session, project, card, checker))) clean = false;
  }
}
