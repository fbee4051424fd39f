// What a wave waits for: its cards' merges, its checkpoint, its goals and its sign-off.
import { unique } from "../lists.ts";
import { answersTo, auditsOf, isOver, isUnowned, judgedIds, verdictsOf, waveId } from "../state/checkpoint.ts";
import type { Audit } from "../state/facts.ts";
import { isWhole, unmergedUnder } from "../state/stack.ts";
import type { State, WaveView } from "../state/state.ts";
import { unsignedInBase } from "../state/state.ts";
import { shellQuote } from "../text.ts";
import { faultItem } from "./card-items.ts";
import type { CardItem, CheckoutFacts, WaveItem } from "./item.ts";
import { NO_ANSWER, runRoute } from "./item.ts";

/** A failing command that no card can be blamed for gets a card of its own. */
function newCardRoute({ wave, cards }: WaveView, commands: readonly string[], anywhere: boolean): string {
  const paths = unique(cards.flatMap(({ card }) => card.allow));
  const allow = anywhere || paths.length > 10 ? ["**"] : paths;
  const words = [
    ...["add", `Make wave ${wave} pass`, "--wave", String(wave)],
    ...["--acceptance", "The cause of the failure is mended, and no check is weakened"],
    ...allow.flatMap((path) => ["--allow", path]),
    ...commands.flatMap((command) => ["--verify", command]),
  ];
  return `forge ${words.map(shellQuote).join(" ")}`;
}

/** `earlier` are the unlanded waves that it lands after. */
function landRoute(view: WaveView, earlier: readonly WaveView[], state: State): string {
  const cards = [...earlier, view].flatMap((wave) => wave.cards);
  const unsigned = unsignedInBase(state).filter(({ card }) => cards.some(({ id }) => id === card));
  const receipts = [...cards.flatMap(({ receipt }) => receipt ?? []), ...unsigned];
  const overridden = receipts.filter(({ override }) => override).map(({ card }) => card);
  const accept = overridden.length > 0 ? ` --accept ${overridden.join(",")}` : "";
  return `forge land ${earlier.length > 0 ? "--all" : view.wave}${accept}`;
}

function mergeItems(state: State, { cards }: WaveView, checkout: CheckoutFacts, isBlocked: boolean): CardItem[] {
  return cards.flatMap((view): CardItem | [] => {
    const fault = faultItem(state, view, checkout);
    if (fault) return fault;
    if (view.state !== "passed" || !isWhole(state, view)) return [];
    const isFirst = unmergedUnder(state, view.id).length === 0;
    // A card that stands on a faulty one waits until that is put right.
    if (!isFirst && isBlocked) return [];
    const route = isFirst ? `forge merge ${view.id}` : "forge merge --all";
    return { kind: "merge", id: view.id, view, route, feature: view.card.feature, ...NO_ANSWER };
  });
}

function checkpointItem(state: State, view: WaveView, earlier: readonly WaveView[], tree?: string): WaveItem {
  const { facts } = state;
  const id = waveId(view.wave);
  const { run, manual = "" } = facts.plan.waves.get(view.wave)?.checkpoint ?? {};
  const answers = answersTo(facts, id);
  const follows = [...judgedIds(view), ...answers.map((answer) => answer.id)];
  if (!run) {
    const failure = view.checkpoint === "failed" ? (answers.findLast(({ why }) => why)?.why ?? "") : undefined;
    const route = `forge answer ${id} pass`;
    return { kind: "checkpoint", id, view, check: manual, failure, route, words: ["pass", "fail"], follows };
  }
  const failures = auditsOf(facts, view).filter(({ checkpoint }) => checkpoint?.command === run);
  // One failure may lie in the environment, so the checkpoint is tried again before a card is added for it.
  const isSettled = failures.filter((audit) => audit.tree !== undefined && audit.tree === tree).length >= 2;
  const again = view.state === "landed" ? undefined : runRoute(state, view.wave);
  const canLand = view.state === "landed" || view.state === "staged";
  const retry = again ?? (canLand ? landRoute(view, earlier, state) : undefined);
  const route = isSettled || !retry ? newCardRoute(view, [run], false) : retry;
  const failure = failures.at(-1)?.checkpoint?.output;
  return { kind: "checkpoint", id, view, check: run, failure, route, words: [], follows };
}

/** `verdicts` are those on the code that would land, oldest first. */
function redRoute(
  state: State,
  view: WaveView,
  earlier: readonly WaveView[],
  verdicts: readonly Audit[],
): string | undefined {
  const { failing = [], culprits = [], tree } = verdicts.at(-1) ?? {};
  const [culprit] = culprits;
  const run = runRoute(state, view.wave);
  // A verdict from before forge noted the tree does not say who is at fault. A run finds out.
  if (tree === undefined) return run;
  if (culprit) return run ?? `forge answer ${culprit} revise --why ${shellQuote(`It makes ${failing[0]} fail.`)}`;
  const unsigned = unsignedInBase(state).find(({ card }) => state.cards.get(card)?.wave === view.wave);
  const mend = unsigned ? `forge answer ${unsigned.card} redo` : undefined;
  if (failing.length === 0) return mend;
  // The failure may lie in the environment, so the wave is tried again before anything is changed for it.
  const again = landRoute(view, earlier, state);
  const isSettled = verdicts.slice(-2).filter(isUnowned).length === 2;
  return isSettled ? `${again} || ${mend ?? newCardRoute(view, failing, true)}` : again;
}

/** The last verdict on the wave, if it was red and still speaks of the code that would land. */
function redItem(
  state: State,
  view: WaveView,
  earlier: readonly WaveView[],
  tree: string | undefined,
): WaveItem | undefined {
  const verdicts = verdictsOf(state.facts, view).filter((audit) => (audit.tree ?? tree) === tree);
  const verdict = verdicts.at(-1);
  const route = verdict?.red && redRoute(state, view, earlier, verdicts);
  return route ? { kind: "red-wave", id: waveId(view.wave), view, verdict, route, ...NO_ANSWER } : undefined;
}

function signOffItem(state: State, view: WaveView, earlier: readonly WaveView[], checkout: CheckoutFacts): WaveItem {
  const tree = checkout.trees.get(view.wave);
  const files = checkout.inTheWay.get(view.wave) ?? [];
  const inTheWay = files.map(({ path }) => path);
  const forFiles = (command: string, isDeleted: boolean) => {
    const pathspecs = files
      .filter((file) => file.isDeleted === isDeleted)
      .map(({ path }) => shellQuote(`:(top,literal)${path}`));
    return pathspecs.length > 0 ? `${command} -- ${pathspecs.join(" ")} && ` : "";
  };
  // git cannot stash a deletion by its path.
  const makeWay = forFiles("git checkout HEAD", true) + forFiles("git stash push --all", false);
  const verdicts = verdictsOf(state.facts, view);
  const baseHasMoved = tree !== undefined && verdicts.length > 0 && !verdicts.some((audit) => audit.tree === tree);
  // Nobody knows yet whether the wave is green on the new base, or without the cards that it has lost. If it is not, the run finds the card at fault.
  const hasLostCards =
    verdicts.length === 0 && state.facts.records.audits.some(({ wave, red }) => wave === view.wave && red === "");
  const otherwise = (baseHasMoved || hasLostCards) && runRoute(state, view.wave);
  const route = makeWay + [landRoute(view, earlier, state), otherwise].filter(Boolean).join(" || ");
  return {
    kind: "sign-off",
    id: waveId(view.wave),
    view,
    baseHasMoved,
    inTheWay,
    gitChanges: checkout.gitChanges,
    route,
    ...NO_ANSWER,
  };
}

/** The goals that an auditor found unmet. forge cannot tell whether the code or the requirement is wrong. */
function goalItems({ facts }: State, view: WaveView): WaveItem[] {
  const audit = auditsOf(facts, view).find(({ goals }) => goals.length > 0);
  if (!audit) return [];
  return audit.goals.flatMap(({ goal, met, reason }, index): WaveItem | [] => {
    const id = `${waveId(view.wave)}.goal-${index + 1}`;
    // A goal is triaged once, though every change of the wave has it audited again.
    const sameGoal = facts.records.audits.filter((one) => one.wave === view.wave && one.goals[index]?.goal === goal);
    if (met || answersTo(facts, id).some(({ follows }) => sameGoal.some((one) => follows.includes(one.id)))) return [];
    const route = `forge answer ${id} code`;
    return { kind: "goal", id, view, goal, reason, route, words: ["code", "requirement"], follows: [audit.id] };
  });
}

const awaitsCheckpoint = ({ ended, checkpoint, state }: WaveView) =>
  ended && (checkpoint === "waiting" || checkpoint === "failed" || state === "landed");

/** With `baseIsSpoilt`, base holds work that has to go before anything can land. */
export function waveItems(state: State, checkout: CheckoutFacts, baseIsSpoilt: boolean): (CardItem | WaveItem)[] {
  const items: (CardItem | WaveItem)[] = [];
  const earlier: WaveView[] = [];
  let earlierCanLand = !baseIsSpoilt;
  let hasFault = false;
  for (const view of state.waves.filter((wave) => !isOver(wave))) {
    const tree = checkout.trees.get(view.wave);
    hasFault ||= view.cards.some((card) => faultItem(state, card, checkout));
    items.push(...mergeItems(state, view, checkout, hasFault));
    const isComplete = view.state === "staged" || view.state === "landed";
    const red = isComplete && !hasFault ? redItem(state, view, earlier, tree) : undefined;
    const isClear = !red && !hasFault && !checkout.foreignStaging.includes(view.wave);
    const canLand = view.state === "staged" && isClear && !awaitsCheckpoint(view);
    const isManual = state.facts.plan.waves.get(view.wave)?.checkpoint?.manual !== undefined;

    if (red) items.push(red);
    else if (awaitsCheckpoint(view) && (isManual || view.state !== "landed" || earlierCanLand))
      items.push(checkpointItem(state, view, earlier, tree));
    // Behind a wave that cannot land, there is nothing to sign yet.
    else if (canLand && earlierCanLand) items.push(signOffItem(state, view, earlier, checkout));

    if (!view.cards.some(({ receipt }) => receipt)) continue;
    earlier.push(view);
    earlierCanLand &&= canLand;
  }
  return [...items, ...state.waves.flatMap((view) => goalItems(state, view))];
}
