import { existsSync } from "node:fs";
import { finishCard, startedWorktree } from "../../actions/finish.ts";
import { commitPlan, refuseForgeBranch } from "../../actions/plan.ts";
import { asIfFree } from "../../actions/take.ts";
import { refuseUnlessStartable } from "../../messages/card.ts";
import { indent, lines } from "../../messages/layout.ts";
import { preflight } from "../../preflight/preflight.ts";
import { refuse } from "../../rules/refusal.ts";
import type { Failure } from "../../rules/review/rounds.ts";
import { EXIT } from "../../rules/sets.ts";
import { cardIn } from "../../rules/state/find.ts";
import { openSession } from "../../session/session.ts";
import { writerFor } from "../../write/write.ts";
import { cardId, command, json } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { show } from "../output.ts";
import { withProgress } from "../progress.ts";

const failedText = (id: string, { cause, reason }: Failure) =>
  lines(
    `✗ ${id} has not passed (${cause}).`,
    indent(reason),
    `Your work is untouched. Put that right, and again: forge finish ${id}`,
  );

export default command({
  description: "Have your work on a card checked and reviewed, and get its receipt",
  args: {
    id: cardId,
    here: { type: "boolean", description: "The work is in this checkout, and is committed to its branch" },
    json,
  },
  async run({ id, here, json: asJson }) {
    const project = await personsProjectHere("finish");
    const { repo, state } = project;
    const started = startedWorktree(repo, id);
    refuseForgeBranch(repo);
    cardIn(state, id);
    if (!started && !here)
      refuse(
        `${id} has not been started.`,
        `forge start ${id}, or for work in this checkout: forge finish ${id} --here`,
      );
    if (started && !started.here && !existsSync(started.root))
      refuse(
        `The worktree of ${id} has been deleted, with any work in it: ${started.root}`,
        `Begin again: forge answer ${id} redo && forge start ${id}`,
      );
    if (started && here && !started.here) refuse(`${id} was started in ${started.root}.`, `forge finish ${id}`);
    const terms = { inCheckout: !started || started.here !== undefined, hasTurn: true };
    refuseUnlessStartable(asIfFree(project, id, "person").state, id, terms);

    const { verdict, inCheckout } = await withProgress(async (host, say) => {
      await preflight(project, ["reviewer", "manager"], { attended: true });
      return finishCard(await openSession(await commitPlan(writerFor(repo, say)), "gate", host), id);
    });
    const { failure, judgment } = verdict;
    const document = {
      id,
      passed: !failure,
      cause: failure?.cause ?? null,
      reason: failure?.reason ?? null,
      findings: judgment?.round.findings ?? [],
    };
    const next = inCheckout ? "It is committed to this branch, and is done." : `Next, for a person: forge merge ${id}`;
    show(asJson, document, () => (failure ? failedText(id, failure) : `✓ ${id} passed. ${next}`));
    return failure ? EXIT.red : EXIT.fine;
  },
});
