import { readChanges } from "../../landing/changes.ts";
import { lines, table } from "../../messages/layout.ts";
import { count } from "../../rules/amounts.ts";
import { sum, unique } from "../../rules/lists.ts";
import { refuse } from "../../rules/refusal.ts";
import type { FileDiff } from "../../rules/review/patch.ts";
import { filesOfPatch } from "../../rules/review/patch.ts";
import { cardIn, waveIn } from "../../rules/state/find.ts";
import { visible } from "../../rules/text.ts";
import { command, json, waveNumber } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { printAsIs, show } from "../output.ts";

function statText(files: readonly FileDiff[]): string {
  const rows = files.map(({ path, from, binary, added, removed }) => [
    visible(from ? `${from} → ${path}` : path),
    binary ? "binary" : `+${added} -${removed}`,
  ]);
  const [added, removed] = [sum(files.map((file) => file.added)), sum(files.map((file) => file.removed))];
  return lines(table(rows), `${count(unique(files.map(({ path }) => path)).length, "file")}, +${added} -${removed}`);
}

export default command({
  description: "Show the change of a card, also while it runs, or of a wave's passed cards",
  args: {
    id: { type: "positional", required: true, description: "A card's id, or a wave's number" },
    stat: { type: "boolean", description: "List the changed files, with their sizes" },
    json,
  },
  async run(args) {
    const project = await sharedProjectHere();
    const { state } = project;
    const isWave = /^(wave-)?\d+$/.test(args.id) && !state.cards.has(args.id);
    const views = isWave
      ? waveIn(state, waveNumber(args.id)).cards.filter((view) => view.receipt || view.state === "done")
      : [cardIn(state, args.id)];
    // The cards of a squash share one commit.
    const changes = new Map([...(await readChanges(project, views)).values()].map((change) => [change.commit, change]));
    const lacking = (commit?: string) =>
      refuse(`This clone lacks the commit ${commit}.`, "Fetch the card's branch from the machine that ran it.");
    const diff = [...changes.values()].map(({ commit, patch }) => patch ?? lacking(commit)).join("");
    const files = filesOfPatch(diff);

    const commits = [...changes.keys()].filter((commit) => commit !== undefined);
    const document = {
      id: args.id,
      commits,
      ...(!args.stat && { diff }),
      files: files.map(({ hunks: _, ...file }) => file),
    };
    show(
      args.json,
      document,
      () => {
        if (diff === "") return `${isWave ? "No card of this wave has passed" : `${args.id} has no saved work`} yet.`;
        return args.stat ? statText(files) : visible(diff).replace(/\n$/, "");
      },
      printAsIs,
    );
  },
});
