import { finishByHand, refuseUnlessStartable, startByHand } from "../../actions/by-hand.ts";
import { indent, lines } from "../../messages/layout.ts";
import { commitPlanWithWaves, preflight } from "../../preflight/preflight.ts";
import { readWorktrees } from "../../project/worktree-notes.ts";
import { refuse } from "../../rules/refusal.ts";
import { EXIT } from "../../rules/sets.ts";
import { cardIn } from "../../rules/state/find.ts";
import { withoutWorker } from "../../run/work.ts";
import { openSession } from "../../session/session.ts";
import { cardId, command, json } from "../command.ts";
import { show } from "../output.ts";
import { withProgress } from "../progress.ts";
import { asWriter } from "../writer.ts";

export default command({
  description: "Have your work on a card checked and reviewed, and get its receipt",
  args: {
    id: cardId,
    here: { type: "boolean", description: "The work is in this checkout, and is committed to its branch" },
    json,
  },
  run: ({ id, here, json: asJson }) =>
    asWriter("finish", async (start) => {
      const held = readWorktrees(start.repo).find(({ card, holder }) => card === id && holder === "person");
      cardIn(start.state, id);
      if (!held && !here)
        refuse(
          `${id} has not been started.`,
          `forge start ${id}, or for work in this checkout: forge finish ${id} --here`,
        );
      if (held && here && !held.here) refuse(`${id} was started in ${held.root}.`, `forge finish ${id}`);
      const idle = held ? withoutWorker(start, id) : start;
      refuseUnlessStartable(idle, cardIn(idle.state, id), !held || held.here !== undefined);
      const { failure, judgment, worktree } = await withProgress(async (host, say) => {
        await preflight(start, ["reviewer", "manager"], true);
        const project = withoutWorker(await commitPlanWithWaves(start, say), id);
        const view = cardIn(project.state, id);
        const session = await openSession(project.repo, project.state.facts.plan, "gate", host);
        const own = held ?? (await startByHand(session, project, view, true, true));
        return { ...(await finishByHand(session, project, view, own)), worktree: own };
      });
      const next = worktree.here
        ? "It is committed to this branch, and is done."
        : `Next, for a person: forge merge ${id}`;
      show(
        asJson,
        {
          id,
          passed: !failure,
          cause: failure?.cause ?? null,
          reason: failure?.reason ?? null,
          findings: judgment?.round.findings ?? [],
        },
        () =>
          failure
            ? lines(
                `✗ ${id} has not passed (${failure.cause}).`,
                indent(failure.reason),
                `Your work is untouched. Put that right, and again: forge finish ${id}`,
              )
            : `✓ ${id} passed. ${next}`,
      );
      return failure ? EXIT.red : EXIT.fine;
    }),
});
