import { promptFor, readHouseRules } from "../../agents/prompt.ts";
import { scopeOf } from "../../dispatch/attempt.ts";
import { cardSections } from "../../dispatch/briefs.ts";
import { refuseUnlessStartable, startByHand } from "../../dispatch/by-hand.ts";
import { commitPlanWithWaves } from "../../dispatch/prepare.ts";
import { openSession } from "../../dispatch/session.ts";
import { cardIn } from "../../rules/find.ts";
import { shellQuote } from "../../rules/text.ts";
import { cardId, command, json } from "../command.ts";
import { blocks, section, show } from "../output.ts";
import { withProgress } from "../progress.ts";
import { asWriter } from "../writer.ts";

export default command({
  description: "Take a card yourself, in a worktree of its own",
  args: { id: cardId, here: { type: "boolean", description: "Work in this checkout, on your own branch" }, json },
  run: ({ id, here = false, json: asJson }) =>
    asWriter("start", async (start) => {
      refuseUnlessStartable(start, cardIn(start.state, id), here);
      const { world, view, bench } = await withProgress(async (host, say) => {
        const committed = await commitPlanWithWaves(start, say);
        const card = cardIn(committed.state, id);
        const session = await openSession(committed.repo, committed.state.facts.plan, "gate", {
          ...host,
          listen: () => {},
        });
        return { world: committed, view: card, bench: await startByHand(session, committed, card, here) };
      });
      const path = here ? world.repo.root : bench.root;
      const { lessons = [], feedback } = bench.progress ?? {};
      const sections = {
        ...cardSections(view.card, await scopeOf(world, view.card)),
        "From earlier attempts": [...lessons, feedback].join("\n").trim(),
      };
      const prompt = promptFor(
        "engineer",
        "engineer",
        await readHouseRules(world.repo, bench.start),
        world.state.facts.plan.defaults,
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
