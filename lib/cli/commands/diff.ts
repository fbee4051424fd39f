import { commitsOf, patchOf } from "../../landing/changes.ts";
import { unique } from "../../rules/lists.ts";
import { refuse } from "../../rules/refusal.ts";
import { cardIn, waveIn } from "../../rules/state/find.ts";
import { visible } from "../../rules/text.ts";
import { command, json, waveNumber } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show } from "../output.ts";

export default command({
  description: "Show the change of a card, or of a wave's passed cards",
  args: { id: { type: "positional", required: true, description: "A card's id, or a wave's number" }, json },
  async run(args) {
    const project = await sharedProjectHere();
    const { state, repo } = project;
    const isWave = /^(wave-)?\d+$/.test(args.id) && !state.cards.has(args.id);
    const views = isWave
      ? waveIn(state, waveNumber(args.id)).cards.filter((view) => view.receipt || view.state === "done")
      : [cardIn(state, args.id)];
    const commits = unique((await commitsOf(project, views)).values());
    const patches: string[] = [];
    for (const commit of commits)
      patches.push(
        (await patchOf(repo, commit)) ??
          refuse(`This clone lacks the commit ${commit}.`, "Fetch the card's branch from the machine that ran it."),
      );
    const diff = patches.join("");
    show(
      args.json,
      { id: args.id, commits, diff },
      () =>
        visible(diff).replace(/\n$/, "") ||
        `${isWave ? "No card of this wave has passed" : `${args.id} has no saved work`} yet.`,
    );
  },
});
