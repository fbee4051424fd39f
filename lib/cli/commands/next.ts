import { draftCure } from "../../messages/card.ts";
import { lines, table } from "../../messages/layout.ts";
import { readyCards } from "../../rules/state/startable.ts";
import { command, json, wholeNumber } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show } from "../output.ts";

const SHOWN = 20;

export default command({
  description: "List the cards that can start, first to start first",
  args: { limit: { type: "string", description: `How many to list; without --json, ${SHOWN} unless set` }, json },
  async run(args) {
    const usual = args.json ? undefined : SHOWN;
    const limit = args.limit === undefined ? usual : wholeNumber(args.limit, "--limit");
    const project = await sharedProjectHere();
    const { state } = project;
    const ready = readyCards(state);
    const cards = ready.slice(0, limit).map(({ id, card, wave }) => ({ id, title: card.title, wave }));
    show(args.json, { cards }, () => {
      const draft = cards.length === 0 && [...state.cards.values()].find((view) => view.state === "draft");
      if (draft)
        return `No card can start, and ${draft.id} is a draft. ${draftCure(draft.card)} See also: forge status`;
      if (cards.length === 0)
        return state.cards.size === 0
          ? 'There are no cards yet: forge add "<title>"'
          : "No card can start. See why: forge status, forge queue";
      return lines(
        table(cards.map(({ id, wave, title }) => [id, `wave ${wave}`, title])),
        ready.length > cards.length && `… and ${ready.length - cards.length} more`,
      );
    });
  },
});
