// Finding the cards that turn a wave red. The search is pure: it is handed the means to test a set of cards.
import type { Passed } from "../state/facts.ts";

/** A card, or a red card with its green ones. The last receipt takes the blame. */
export type Unit = readonly Passed[];

/**
 * Whether the commands fail with just these units. A step of the search may go by an earlier pass. What has to be
 * `sure` is run now, and a failure then counts only if it repeats.
 */
export type IsRed = (units: readonly Unit[], sure: boolean) => Promise<boolean>;

export type Blame =
  /** `green` are the units that pass without the culprits. */
  | { is: "found"; culprits: Unit[]; green: Unit[] }
  /** The commands fail without any of the units. */
  | { is: "unowned" }
  /** They have passed with all of the units after all. */
  | { is: "gone" };

/** `units` come in order, each after those that it was built on. */
function withoutAndAbove(units: readonly Unit[], dropped: readonly Unit[]): Unit[] {
  const gone = new Set(dropped.flat().map(({ id }) => id));
  return units.filter((unit) => {
    const goes = unit.some(({ id, built_on }) => gone.has(id) || built_on.some((below) => gone.has(below)));
    if (goes) for (const { id } of unit) gone.add(id);
    return !goes;
  });
}

/** The index of a unit whose arrival turns the commands red, given that all of them together are red. */
async function bisect(units: readonly Unit[], isRed: IsRed): Promise<number> {
  let green = 0;
  for (let red = units.length; ; ) {
    while (red - green > 1) {
      const middle = Math.floor((green + red) / 2);
      if (await isRed(units.slice(0, middle), false)) red = middle;
      else green = middle;
    }
    // A wave may be red halfway, where a card that is built on the suspect finishes what it began. Leaving the suspect
    // out takes that card out too, and so would prove nothing.
    const rest = withoutAndAbove(units, units.slice(red - 1, red));
    const withNext = units.findIndex((unit, index) => index >= red && !rest.includes(unit)) + 1;
    if (withNext === 0 || withNext === units.length || (await isRed(units.slice(0, withNext), false))) return red - 1;
    [green, red] = [withNext, units.length];
  }
}

/** All of `units` together have failed twice. */
export async function findCulprits(units: readonly Unit[], isRed: IsRed): Promise<Blame> {
  let suspects: Unit[] = [];
  let rest = [...units];
  do {
    const at = rest.length > 0 ? await bisect(rest, isRed) : 0;
    if (rest.length === 0 || (at === 0 && (await isRed([], true)))) return { is: "unowned" };
    suspects.push(...rest.slice(at, at + 1));
    rest = withoutAndAbove(units, suspects);
    if (at === 0 && rest.length === 0) break;
  } while (await isRed(rest, true));

  // The commands have just passed without the suspects. Each has to make them fail again now, since a flaky run or an
  // outage that has ended may have picked it.
  for (const suspect of suspects) {
    const others = suspects.filter((other) => other !== suspect);
    if (!(await isRed(withoutAndAbove(units, others), true))) suspects = others;
  }
  if (suspects.length === 0) return { is: "gone" };
  return { is: "found", culprits: suspects, green: withoutAndAbove(units, suspects) };
}
