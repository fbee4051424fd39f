import { commitPlan, refuseForgeBranch } from "../../actions/plan.ts";
import { startCard } from "../../actions/start.ts";
import { promptFor, readProjectRules } from "../../agents/prompt.ts";
import { scopeOf } from "../../attempt/attempt.ts";
import { readBackground } from "../../attempt/background.ts";
import { cardSections } from "../../attempt/briefs.ts";
import { refuseUnlessStartable } from "../../messages/card.ts";
import { blocks, section } from "../../messages/layout.ts";
import { cardProblems } from "../../preflight/cards.ts";
import { baseCommit } from "../../project/project.ts";
import { shellQuote } from "../../rules/text.ts";
import { openSession } from "../../session/session.ts";
import { writerFor } from "../../write/write.ts";
import { cardId, command, json } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { show, warn } from "../output.ts";
import { withProgress } from "../progress.ts";

export default command({
  description: "Take a card yourself, in a worktree of its own",
  args: { id: cardId, here: { type: "boolean", description: "Work in this checkout, on your own branch" }, json },
  async run({ id, here = false, json: asJson }) {
    const before = await personsProjectHere("start");
    const { repo, state } = before;
    refuseForgeBranch(repo);
    const { card } = refuseUnlessStartable(state, id, { inCheckout: here });
    for (const { problem, cure } of await cardProblems(before, [card])) warn(`${problem} ${cure}`);
    const { project, view, worktree } = await withProgress(async (host, say) => {
      const session = await openSession(await commitPlan(writerFor(repo, say)), "gate", host);
      return startCard(session, id, { inCheckout: here });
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
      await readProjectRules(project.repo, baseCommit(project)),
      project.state.facts.plan.defaults,
      { ...(await readBackground(project, view.card, worktree.start)), ...sections },
    );
    show(asJson, { id, path, card: view.card, lessons, prompt }, () =>
      blocks(
        ...Object.entries(sections).map(([heading, text]) => section(heading, text ? [text] : [])),
        section("Next", [...(here ? [] : [`cd ${shellQuote(path)}`]), `Make the change, and then: forge finish ${id}`]),
      ),
    );
  },
});
