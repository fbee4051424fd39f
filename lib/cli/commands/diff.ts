import { cardIn } from "../../rules/find.ts";
import { unique } from "../../rules/lists.ts";
import { refuse } from "../../rules/refusal.ts";
import { visible } from "../../rules/text.ts";
import { commitsOf, patchOf } from "../../wave/changes.ts";
import { waveIn } from "../../wave/verify-wave.ts";
import { command, json, waveNumber } from "../command.ts";
import { sharedWorldHere } from "../here.ts";
import { show } from "../output.ts";

export default command({
  description: "Show the change of a card, or of a wave's passed cards",
  args: { id: { type: "positional", required: true, description: "A card's id, or a wave's number" }, json },
  async run(args) {
    const world = await sharedWorldHere();
    const { state, repo } = world;
    const isWave = /^(wave-)?\d+$/.test(args.id) && !state.cards.has(args.id);
    const views = isWave
      ? waveIn(state, waveNumber(args.id)).cards.filter((view) => view.receipt || view.state === "done")
      : [cardIn(state, args.id)];
    const commits = unique((await commitsOf(world, views)).values());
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
