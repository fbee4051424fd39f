import type { Answering } from "../../actions/answer.ts";
import { answerAnywhere } from "../../conductor/answer.ts";
import { answeredText } from "../../messages/answer.ts";
import { refuse } from "../../rules/refusal.ts";
import { command, wholeNumber } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { print, say } from "../output.ts";
import { atTerminal } from "../progress.ts";

function amountOf(word: string, rest: readonly string[]): number | undefined {
  if (word !== "raise") return undefined;
  const [amount = "", ...more] = rest;
  return /^\$?\d+(\.\d+)?$/.test(amount) && more.length === 0
    ? Number(amount.replace("$", ""))
    : refuse("raise needs the new budget in dollars.", "For example: raise 80");
}

export default command({
  description: "Answer a parked card or a wait, in one of its fixed words",
  args: {
    id: { type: "positional", required: true, description: "The id that forge queue shows" },
    word: {
      type: "positional",
      required: true,
      description: "For a card: redo, unblock, revise, defer, abandon or override",
    },
    why: { type: "string", description: "A note; the card's next engineer reads it" },
    option: { type: "string", description: "The letter of one of the parked card's options" },
    rounds: { type: "string", description: "Rounds to grant with unblock" },
    allow: { type: "string", description: "A path to add to the card's allow, with unblock; repeat for more" },
    "save-default": {
      type: "boolean",
      description: "Keep the reply to a question as the standing answer on its topic",
    },
    "end-agent": { type: "boolean", description: "End the card's hung agent first" },
  },
  rest: true,
  async run(args, { all }) {
    const [, word = "", ...rest] = args._;
    const request: Answering = {
      to: args.id,
      // Free text in place of a word is refused whole, and not taken for its first word.
      word: word === "raise" ? word : [word, ...rest].join(" "),
      usd: amountOf(word, rest),
      why: args.why,
      option: args.option,
      rounds: args.rounds === undefined ? undefined : wholeNumber(args.rounds, "--rounds"),
      allow: args.allow === undefined ? undefined : all("allow"),
      saveDefault: args["save-default"],
      endAgent: args["end-agent"],
      via: atTerminal() ? "terminal" : "command",
    };
    print(answeredText(await answerAnywhere(await personsProjectHere("answer"), request, say)));
  },
});
