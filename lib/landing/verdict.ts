import { timestamp } from "../os/clock.ts";
import type { NewRecord } from "../rules/effects.ts";
import { newRecord } from "../rules/effects.ts";
import type { AuditFile } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { isUnowned, judgedIds, verdictsOf } from "../rules/state/checkpoint.ts";
import type { State, WaveView } from "../rules/state/state.ts";
import { randomCode } from "../store/records.ts";

/** The record of a verification. There is none to write if the last one on this tree says the same. */
export function verdictRecords(
  state: State,
  view: WaveView,
  verdict: Pick<AuditFile, "tree" | "red" | "failing" | "culprits">,
): NewRecord[] {
  const earlier = verdictsOf(state.facts, view).filter(({ tree = verdict.tree }) => tree === verdict.tree);
  const gist = ({ tree, red, failing = [], culprits = [] }: typeof verdict) =>
    digest([tree, red === "", failing, culprits]);
  // The queue offers more than another try once a failure that nobody owns has come twice.
  const enough = isUnowned(verdict) ? 2 : 1;
  if (earlier.slice(-enough).filter((one) => gist(one) === gist(verdict)).length === enough) return [];
  const { wave } = view;
  const audit = { version: 1 as const, wave, at: timestamp(), receipts: judgedIds(view), goals: [], ...verdict };
  return [newRecord("audit", `${wave}-${randomCode()}`, audit)];
}
