import { checkMergeable, mergeCards } from "../../actions/merge.ts";
import { lines } from "../../messages/layout.ts";
import { commitPlanWithWaves } from "../../preflight/preflight.ts";
import { waitsOf } from "../../rules/queue/waits.ts";
import { refuse } from "../../rules/refusal.ts";
import { EXIT } from "../../rules/sets.ts";
import { openSession } from "../../session/session.ts";
import { Checker } from "../../worktrees/checker.ts";
import { settle } from "../../write/restage.ts";
import { command } from "../command.ts";
import { print } from "../output.ts";
import { withProgress } from "../progress.ts";
import { asWriter } from "../writer.ts";

export default command({
  description: "Move passed cards into staging",
  args: {
    id: { type: "positional", required: false, description: "The cards" },
    all: { type: "boolean", description: "Every passed card, in order" },
  },
  rest: true,
  run: (args) =>
    asWriter("merge", async (start) => {
      if (Boolean(args.all) === args._.length > 0) refuse("Name the cards, or give --all.", "forge merge --all");
      checkMergeable(start.state, args._);
      const ids = args.all
        ? [...start.state.cards.values()].filter(({ state }) => state === "passed").map(({ id }) => id)
        : args._;
      const { clean, project } = await withProgress(async (host, say) => {
        const planned = await commitPlanWithWaves(start, say);
        const session = await openSession(planned.repo, planned.state.facts.plan, "auto", host);
        const merged = await Checker.with(session.runner, (checker) => mergeCards(session, planned, ids, checker));
        return { clean: merged, project: await settle(planned, "record a failed merge", say) };
      });
      const landable = waitsOf(project.state).filter(({ kind }) => kind === "sign-off");
      print(
        lines(
          ids.length === 0 && "No card waits for its merge.",
          landable.map(({ reason, route }) => `${reason} Next: ${route}`),
        ) || "See what is left: forge status",
      );
      return clean ? EXIT.fine : EXIT.red;
    }),
});
