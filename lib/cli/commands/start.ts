import { refuseUnlessStartable, startByHand } from "../../actions/by-hand.ts";
import { promptFor, readProjectRules } from "../../agents/prompt.ts";
import { scopeOf } from "../../attempt/attempt.ts";
import { cardSections } from "../../attempt/briefs.ts";
import { blocks, section } from "../../messages/layout.ts";
import { commitPlanWithWaves } from "../../preflight/preflight.ts";
import { cardIn } from "../../rules/state/find.ts";
import { shellQuote } from "../../rules/text.ts";
import { openSession } from "../../session/session.ts";
import { cardId, command, json } from "../command.ts";
import { show } from "../output.ts";
import { withProgress } from "../progress.ts";
import { asWriter } from "../writer.ts";

export default command({
  description: "Take a card yourself, in a worktree of its own",
  args: { id: cardId, here: { type: "boolean", description: "Work in this checkout, on your own branch" }, json },
  run: ({ id, here = false, json: asJson }) =>
    asWriter("start", async (start) => {
      refuseUnlessStartable(start, cardIn(start.state, id), here);
      const { project, view, worktree } = await withProgress(async (host, say) => {
        const committed = await commitPlanWithWaves(start, say);
        const card = cardIn(committed.state, id);
        const session = await openSession(committed.repo, committed.state.facts.plan, "gate", {
          ...host,
          listen: () => {},
        });
        return { project: committed, view: card, worktree: await startByHand(session, committed, card, here) };
      });
      const path = here ? project.repo.root : worktree.root;
      const { lessons = [], feedback } = worktree.progress ?? {};
      const sections = {
        ...cardSections(view.card, await scopeOf(project, view.card)),
        "From earlier attempts": [...lessons, feedback].join("\n").trim(),
      };
      const prompt = promptFor(
        "engineer",
        "engineer",
        await readProjectRules(project.repo, worktree.start),
        project.state.facts.plan.defaults,
        sections,
      );
      show(asJson, { id, path, card: view.card, lessons, prompt }, () =>
        blocks(
          ...Object.entries(sections).map(([heading, text]) => section(heading, text ? [text] : [])),
          section("Next", [
            ...(here ? [] : [`cd ${shellQuote(path)}`]),
            `Make the change, and then: forge finish ${id}`,
          ]),
        ),
      );
    }),
});
