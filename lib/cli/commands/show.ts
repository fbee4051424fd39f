import { historyLines, termsText, whyText } from "../../messages/card.ts";
import { blocks, lines, mark, section } from "../../messages/layout.ts";
import { verdictLines } from "../../messages/proof.ts";
import { parkedText } from "../../messages/queue.ts";
import { queueOf } from "../../messages/queue-entries.ts";
import { asTyped } from "../../os/invocation.ts";
import { readReceipts } from "../../project/runs.ts";
import { readWorktrees } from "../../project/worktree-notes.ts";
import { count, dollars } from "../../rules/amounts.ts";
import type { Tally } from "../../rules/generated/formats.ts";
import { cardItems } from "../../rules/queue/card-items.ts";
import { RECORDS_ONLY } from "../../rules/queue/item.ts";
import { evidenceLines } from "../../rules/review/citations.ts";
import { isLost, lostRoundText } from "../../rules/review/rounds.ts";
import { lastAttempt } from "../../rules/state/chain.ts";
import type { Receipt } from "../../rules/state/facts.ts";
import { cardIn } from "../../rules/state/find.ts";
import { spoken } from "../../rules/time.ts";
import { cardId, command, json } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { printAsIs, printJson } from "../output.ts";

const tallyText = ({ usd, calls, unpriced_calls, seconds }: Tally) =>
  `Used: ${spoken(seconds)}, ${count(calls, "agent call")}, ${dollars(usd)}${unpriced_calls > 0 ? ` and ${count(unpriced_calls, "call")} of unknown cost` : ""}`;

const receiptText = ({ by, files, criteria, checks, proof, isolation }: Receipt) =>
  section("Receipt", [
    ...(proof
      ? [`proof: verify ${proof.fails_before ? "fails" : "passes"} before the change; old tests: ${proof.old_tests}`]
      : []),
    ...(isolation ? [`isolation: ${isolation}`] : []),
    `engineer: ${by.engineer}, reviewer: ${by.reviewer}, manager: ${by.manager}`,
    `files: ${files.join(", ")}`,
    ...checks.map(({ ok, command: line, flaky }) => `${mark(ok)} ${line}${flaky ? " (flaky)" : ""}`),
    ...evidenceLines(criteria),
  ]);

export default command({
  description: "Show a card, and why it is in its state",
  args: { id: cardId, json },
  async run(args) {
    const project = await sharedProjectHere();
    const { state } = project;
    const view = cardIn(state, args.id);
    const { id, card, wave, state: is, links } = view;
    const why = whyText(view);
    const [receipt] = await readReceipts(project, [id]);
    const park = view.park && queueOf(cardItems(state, RECORDS_ONLY)).parked.find((one) => one.card === id);
    const history = historyLines(links);
    const tally = (receipt ?? lastAttempt(links))?.tally;
    const underWay = readWorktrees(project.repo).find((note) => note.card === id)?.progress?.rounds ?? [];
    const rounds = [...((receipt ?? lastAttempt(links))?.rounds ?? []), ...(receipt ? [] : underWay)];
    const lost = rounds.filter(isLost).map((round) => `attempt ${round.attempt}, ${lostRoundText(round)}`);
    const evidence = {
      receipt: receipt ?? null,
      isolation: receipt?.isolation ?? null,
      proof: receipt?.proof ? { fails_before: receipt.proof.fails_before, old_tests: receipt.proof.old_tests } : null,
    };
    if (args.json)
      return printJson({ id, wave, state: is, why, card, history, lost_rounds: lost, park: park ?? null, ...evidence });
    printAsIs(
      blocks(
        lines(`${id}: ${card.title}`, `${is}${wave ? `, wave ${wave}` : ""}. ${asTyped(why)}`, card.file),
        receipt && lines(verdictLines(receipt)),
        card.goal,
        ...termsText(card),
        section("Notes", card.notes ? [card.notes] : []),
        section("History", history),
        !park && section("Lost rounds", lost),
        receipt && receiptText(receipt),
        tally && tallyText(tally),
        park && asTyped(parkedText(park)),
      ),
    );
  },
});
