import { addCard } from "../../actions/plan.ts";
import { lines } from "../../messages/layout.ts";
import { lacksOf } from "../../rules/plan/lacks.ts";
import { refuse } from "../../rules/refusal.ts";
import { listed, oneLine } from "../../rules/text.ts";
import { cardPath } from "../../store/layout.ts";
import { writerFor } from "../../write/write.ts";
import { command, commaSeparated, json, waveNumber, wholeNumber } from "../command.ts";
import { repoHere } from "../here.ts";
import { say, show } from "../output.ts";

export default command({
  description: "Write a card; without acceptance, allow and verify it is a draft",
  args: {
    title: { type: "positional", required: true, description: "One line; it becomes the commit's subject" },
    acceptance: { type: "string", description: "An acceptance criterion; repeat for more" },
    allow: { type: "string", description: "A path or glob that the card may change; repeat for more" },
    verify: { type: "string", description: "A command that must pass; repeat for more" },
    needs: { type: "string", description: "Ids of the cards that it builds on" },
    goal: { type: "string", description: "Why the work is wanted" },
    wave: { type: "string", description: "Its wave" },
    priority: { type: "string", description: "0 starts first" },
    kind: { type: "enum", options: ["change", "red", "green"], description: "For test-first cards" },
    feature: { type: "string", description: "The feature that it belongs to" },
    id: { type: "string", description: "Its id, in place of one made from the title" },
    draft: { type: "boolean", description: "Keep it a draft even if it is complete" },
    json,
  },
  rest: true,
  async run(args, { all }) {
    const title =
      oneLine(args._.join(" "), 1000) || refuse("The title is empty.", 'forge add "Turn titles into URL slugs"');
    if (args.id !== undefined && !/^[a-z0-9][a-z0-9-]*$/.test(args.id))
      refuse(`"${args.id}" cannot be an id.`, "Use lower-case letters, digits and dashes.");
    const terms = {
      acceptance: all("acceptance"),
      allow: all("allow").flatMap((glob) => (glob.includes("{") ? glob : commaSeparated([glob]))),
      verify: all("verify"),
    };
    const lacks = lacksOf(terms);
    const card = await addCard(writerFor(await repoHere(), say), {
      id: args.id,
      title,
      draft: args.draft || lacks.length > 0,
      goal: args.goal,
      feature: args.feature,
      kind: args.kind,
      wave: args.wave === undefined ? undefined : waveNumber(args.wave),
      priority: args.priority === undefined ? undefined : wholeNumber(args.priority, "The priority", 0),
      needs: commaSeparated(all("needs")),
      ...terms,
    });
    const file = cardPath(card.id);
    const todo =
      card.draft &&
      `It is a draft: ${lacks.length > 0 ? `fill in ${listed(lacks)}, and ` : ""}remove its draft line when it is ready.`;
    show(args.json, { id: card.id, file, draft: card.draft, lacks }, () => lines(`Wrote ${file}`, todo));
  },
});
