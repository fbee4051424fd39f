import { checkMergeable, mergeCards } from "../../actions/merge.ts";
import { commitPlan, refuseForgeBranch } from "../../actions/plan.ts";
import { readQueue } from "../../actions/queue.ts";
import { lines } from "../../messages/layout.ts";
import { readProject } from "../../project/project.ts";
import { refuse } from "../../rules/refusal.ts";
import { EXIT } from "../../rules/sets.ts";
import { openSession } from "../../session/session.ts";
import { writerFor } from "../../write/write.ts";
import { command } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { print } from "../output.ts";
import { withProgress } from "../progress.ts";

export default command({
  description: "Move passed cards into staging",
  args: {
    id: { type: "positional", required: false, description: "The cards" },
    all: { type: "boolean", description: "Every passed card, in order" },
  },
  rest: true,
  async run(args) {
    const { repo, state } = await personsProjectHere("merge");
    refuseForgeBranch(repo);
    if (Boolean(args.all) === args._.length > 0) refuse("Name the cards, or give --all.", "forge merge --all");
    checkMergeable(state, args._);
    const passed = [...state.cards.values()].filter((view) => view.state === "passed").map(({ id }) => id);
    const ids = args.all ? passed : args._;
    const allWentIn = await withProgress(async (host, say) =>
      mergeCards(await openSession(await commitPlan(writerFor(repo, say)), "auto", host), ids),
    );
    const { waiting } = await readQueue(await readProject(repo));
    const signOffs = waiting
      .filter(({ kind }) => kind === "sign-off")
      .map(({ reason, route }) => `${reason} Next: ${route}`);
    print(lines(ids.length === 0 && "No card waits for its merge.", signOffs) || "See what is left: forge status");
    return allWentIn ? EXIT.fine : EXIT.red;
  },
});
