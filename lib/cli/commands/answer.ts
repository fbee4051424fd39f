import { answer, resolveService } from "../../conductor/answer.ts";
import { refuseForgeBranch } from "../../preflight/preflight.ts";
import { liveRun } from "../../project/lock.ts";
import { readProject } from "../../project/project.ts";
import { refuse } from "../../rules/refusal.ts";
import { shareWithTeam } from "../../run/share.ts";
import { leavePublishBranch, refuseInsideRun, withWriteLock } from "../../write/base.ts";
import { settle } from "../../write/restage.ts";
import { command, wholeNumber } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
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
    word: { type: "positional", required: true, description: "For a card: redo, unblock, abandon or override" },
    why: { type: "string", description: "A note; the card's next engineer reads it" },
    option: { type: "string", description: "The letter of one of the parked card's options" },
    rounds: { type: "string", description: "Rounds to grant with unblock" },
    "save-default": {
      type: "boolean",
      description: "Keep the reply to a question as the standing answer on its topic",
    },
    "end-agent": { type: "boolean", description: "End the card's hung agent first" },
  },
  rest: true,
  async run(args) {
    const here = await sharedProjectHere();
    refuseInsideRun(here.repo, "answer");
    const [target, id] = await resolveService(here, args.id);
    const { repo } = target;
    refuseForgeBranch(target);
    const rest = args._.slice(2);
    const reply = {
      ...{
        word: args.word === "raise" ? args.word : args._.slice(1).join(" "),
        usd: amountOf(args.word, rest),
        why: args.why,
        option: args.option,
      },
      ...{
        rounds: args.rounds === undefined ? undefined : wholeNumber(args.rounds, "--rounds"),
        saveDefault: args["save-default"],
        endAgent: args["end-agent"],
        atTerminal: atTerminal(),
      },
    };
    await withWriteLock(repo, async () => {
      const { note, paths } = await answer(await readProject(repo), id, reply);
      print(note);
      if (liveRun(repo)) return say("A run is under way. It takes this into account, and commits it when it ends.");
      await leavePublishBranch(repo, target.state.facts.plan.config, say);
      const project = await readProject(repo);
      await shareWithTeam(project, say);
      await settle(project, `answer ${id} ${args.word}`, say, paths);
    });
  },
});
