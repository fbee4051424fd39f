import type { Repo } from "../git/repo.ts";
import { completePlan, joinRecords } from "../project/project.ts";
import type { Records } from "../rules/state/facts.ts";
import type { State } from "../rules/state/state.ts";
import { deriveState } from "../rules/state/state.ts";
import { readCommittedPlan, readCommittedRecords } from "../store/committed.ts";

// Work and approvals count only if they are in the commit that is judged.

/** A commit's state, with the receipts that nobody has signed counted as passed rather than done. */
export interface Judged {
  commit: string;
  state: State;
  records: Records;
  /** What could not be read in the commit's plan. */
  unreadable: string[];
}

/** `local` adds its objections: parks, and answers that ask for a redo. */
export async function readJudged(repo: Repo, commit: string, local?: Records): Promise<Judged> {
  const [read, records] = await Promise.all([readCommittedPlan(repo, commit), readCommittedRecords(repo, commit)]);
  const open = records.unsigned.filter(({ solo }) => !solo);
  const landed = new Map(records.landed);
  for (const { card } of open) landed.delete(card);
  const objected = local
    ? joinRecords(records, {
        ...local,
        audits: [],
        answers: local.answers.filter(({ answer }) => answer === "redo" || answer === "revise"),
      })
    : records;
  const state = deriveState({
    plan: await completePlan(read),
    records: { ...objected, landed, unsigned: [] },
    passed: open.map((receipt) => ({ ...receipt, commit })),

    workers: new Map(),
  });
  return {
    commit,
    state,
    records,
    unreadable: read.problems.map(({ file = ".forge", problem }) => `${file}: ${problem}`),
  };
}
