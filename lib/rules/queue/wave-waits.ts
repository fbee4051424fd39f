// What a wave waits for: its cards' merges, its checkpoint, and its sign-off.
import { answersTo, auditsOf, isOver, judgedIds, redAtEnd, waveId } from "../state/checkpoint.ts";
import { isWhole } from "../state/stack.ts";
import type { State, WaveView } from "../state/state.ts";
import { count, oneLine, tail } from "../text.ts";
import type { Wait } from "./waits.ts";

function mergeWaits(state: State, { cards }: WaveView, unmerged: ReadonlySet<string | undefined>): Wait[] {
  return cards
    .filter((view) => view.state === "passed" && isWhole(state, view))
    .map(({ id, receipt, card: { feature } }) => {
      const route = receipt?.built_on.some((below) => unmerged.has(below)) ? "forge merge --all" : `forge merge ${id}`;
      return {
        id,
        kind: "merge",
        reason: `${id} passed. Read it with: forge diff ${id}`,
        route,
        words: [],
        follows: [],
        feature,
      };
    });
}

function checkpointWait({ facts }: State, view: WaveView, earlier: readonly WaveView[]): Wait {
  const { wave, checkpoint, state } = view;
  const id = waveId(wave);
  const { run, manual } = facts.plan.waves.get(wave)?.checkpoint ?? {};
  const answers = answersTo(facts, id);
  const output = auditsOf(facts, view).findLast((audit) => audit.checkpoint)?.checkpoint?.output;
  const why = output ?? answers.findLast(({ answer }) => answer === "fail")?.why;
  const reason =
    checkpoint === "failed"
      ? `The checkpoint of wave ${wave} failed: ${run ?? manual}${why ? ` (${oneLine(tail(why, 200))})` : ""}`
      : `Check wave ${wave}: ${run ?? manual}`;
  const rerun = state === "landed" ? `forge land ${earlier.length > 0 ? "--all" : wave}` : `forge verify ${wave}`;
  const follows = [...judgedIds(view), ...answers.map((answer) => answer.id)];
  return {
    id,
    kind: "checkpoint",
    reason,
    route: run ? rerun : `forge answer ${id} pass`,
    words: run ? [] : ["pass", "fail"],
    follows,
  };
}

/** `earlier` are the unlanded waves that it lands after. */
function signOffWait({ facts }: State, view: WaveView, earlier: readonly WaveView[]): Wait {
  const { wave, cards, receipts } = view;
  const overridden = [...earlier.flatMap((other) => other.cards), ...cards].flatMap(({ id, receipt }) =>
    receipt?.override ? id : [],
  );
  const route = `forge land ${earlier.length > 0 ? "--all" : wave}${overridden.length > 0 ? ` --accept ${overridden.join(",")}` : ""}`;
  const where = cards.some(({ receipt }) => receipt) ? "staged" : "in base with no sign-off";
  const red = redAtEnd(facts, view);
  const reason = `Wave ${wave} is ${where}: ${count(receipts.length, "card")}.${red && ` It was RED at its end, and lands only once that is put right. ${red}`}`;
  return { id: waveId(wave), kind: "sign-off", reason, route, words: [], follows: [] };
}

export function waveWaits(state: State): Wait[] {
  const unlanded = state.waves.filter((view) => !isOver(view));
  const unmerged = new Set(
    unlanded.flatMap(({ cards }) => cards.filter((view) => view.state === "passed").map(({ receipt }) => receipt?.id)),
  );
  const isHeld = ({ ended, checkpoint, state: is }: WaveView) =>
    ended && (checkpoint === "waiting" || checkpoint === "failed" || is === "landed");
  const canLand = (view: WaveView) => view.state === "staged" && !isHeld(view);
  const withWork = unlanded.filter(({ cards }) => cards.some(({ receipt }) => receipt));
  return unlanded.flatMap((view) => {
    const earlier = withWork.filter(({ wave }) => wave < view.wave);
    return [
      ...mergeWaits(state, view, unmerged),
      ...(isHeld(view) ? [checkpointWait(state, view, earlier)] : []),
      // Behind a wave that cannot land, there is nothing to sign yet.
      ...(canLand(view) && earlier.every(canLand) ? [signOffWait(state, view, earlier)] : []),
    ];
  });
}
