// Read the facts, ask the schedule, start the jobs. Nothing here decides anything.
import pLimit from "p-limit";
import { mergeCard } from "../actions/merge.ts";
import { waveIn } from "../landing/verify-wave.ts";
import { gatedCards } from "../project/gated.ts";
import { type Project, rereadProject } from "../project/project.ts";
import { unnumbered } from "../rules/plan/hints.ts";
import { budgetSpent } from "../rules/schedule/breaker.ts";
import { closingKey, decideSteps, type RunView, type Step } from "../rules/schedule/schedule.ts";
import { listed } from "../rules/text.ts";
import { undoForeignMoves } from "../session/ref-watch.ts";
import { choose, type Session } from "../session/session.ts";
import type { Checker } from "../worktrees/checker.ts";
import { withClaim } from "./claim.ts";
import { closeWave } from "./wave-end.ts";
import { clearWorktree, workCard } from "./work.ts";

/** What this run does of all that a run can do. */
export interface Duties extends Pick<RunView, "merges" | "works" | "closes" | "only"> {
  /** It keeps to the first card that it gets. */
  single?: boolean;
  /** For `forge work` and `forge collect`: base is the team's, and only the remote's refs change. */
  forTeam?: boolean;
}

export class Loop {
  readonly #session: Session;
  readonly #duties: Duties;
  readonly #checker: Checker;
  readonly #fail: (error: unknown) => void;
  readonly #jobs = new Map<string, { slot: number; done: Promise<void> }>();
  readonly #skipped: Set<string>;
  readonly #closed = new Set<string>();
  /** Removing a passed card's worktree holds up no other card. */
  readonly #removals: Promise<void>[] = [];
  readonly #stagingTurn = pLimit(1);
  #project: Project;

  /** `fail` is told of an error that no card can be blamed for, and has to abort the session. */
  constructor(session: Session, project: Project, duties: Duties, checker: Checker, fail: (error: unknown) => void) {
    this.#session = session;
    this.#project = project;
    this.#duties = { ...duties };
    this.#checker = checker;
    this.#skipped = new Set([...gatedCards(project), ...(duties.forTeam ? unnumbered(project.state) : [])]);
    this.#fail = fail;
  }

  #spent(): string | undefined {
    const { journal, plan } = this.#session;
    return budgetSpent({ ...journal.totals.spend, awakeMs: journal.awakeMs }, plan.config.budget);
  }

  async #read(): Promise<Project> {
    const before = this.#project;
    this.#project = await rereadProject(before.repo, this.#session.plan);
    const undone = await undoForeignMoves(before, this.#project);
    if (undone.length === 0) return this.#project;
    this.#session.journal.add({
      type: "warning",
      text: `Something other than forge moved ${listed(undone)}. forge put that back.`,
    });
    this.#project = await rereadProject(before.repo, this.#session.plan);
    return this.#project;
  }

  async #work(card: string, slot: number, project: Project): Promise<void> {
    const claimed = await withClaim(this.#session, project, card, async (now) => {
      if (this.#duties.single) this.#duties.only = { card };
      const worktree = await workCard(this.#session, now, card, slot);
      if (worktree) this.#removals.push(clearWorktree(this.#session, worktree, true).catch(this.#fail));
    });
    if (!claimed) this.#skipped.add(card);
  }

  async #stage(card: string, slot: number): Promise<void> {
    const session = this.#session;
    if (
      !(await choose(
        session,
        `${card} passed. Read it with: forge diff ${card}`,
        ["Merge it into staging", true],
        ["Leave it unmerged", false],
      ))
    ) {
      this.#skipped.add(card);
      return;
    }
    await this.#stagingTurn(async () => {
      const project = await rereadProject(session.runner.repo, session.plan);
      if (project.state.cards.get(card)?.state === "passed")
        await mergeCard(session, project, card, this.#checker, slot);
    });
  }

  #start({ kind, card }: Step & { card: string }, project: Project): void {
    const taken = new Set([...this.#jobs.values()].map(({ slot }) => slot));
    let slot = 0;
    while (taken.has(slot)) slot += 1;
    const job = kind === "work" ? this.#work(card, slot, project) : this.#stage(card, slot);
    this.#jobs.set(card, { slot, done: job.catch(this.#fail).finally(() => this.#jobs.delete(card)) });
  }

  /** Returns whether the facts have changed, so that there is no job to wait for. */
  async #take(step: Step, project: Project): Promise<boolean> {
    if (step.kind === "stop") this.#session.journal.add({ type: "stop", stop: step.stop });
    else if (step.kind !== "close") this.#start(step, project);
    else if (await closeWave(this.#session, project, step.wave, { call: !this.#spent(), land: !this.#duties.forTeam }))
      this.#closed.add(closingKey(waveIn(project.state, step.wave)));
    return step.kind === "stop" || step.kind === "close";
  }

  /** Returns whether there is more to do. */
  async #turn(): Promise<boolean> {
    const { journal, plan, runner, leaving } = this.#session;
    // A job that ends while the facts are being read still counts as active: the reading may have missed its result.
    const jobs = [...this.#jobs];
    const project = await this.#read();
    if (runner.abort?.aborted) return false;
    const halted = journal.totals.stop !== null || leaving();
    const run = {
      ...this.#duties,
      active: new Set(jobs.map(([card]) => card)),
      skipped: this.#skipped,
      closed: this.#closed,
      halted,
      spent: this.#spent(),
    };
    const steps = decideSteps(project.state, { ...run, parallel: this.#duties.single ? 1 : plan.config.parallel });
    for (const step of steps) if (await this.#take(step, project)) return true;
    const pending = [...jobs.map(([, job]) => job), ...this.#jobs.values()];
    if (pending.length > 0) await Promise.race(pending.map(({ done }) => done));
    return pending.length > 0;
  }

  async run(): Promise<void> {
    // Agents that outlived a crash are taken over first, so that nothing overlapping starts beside them.
    for (const [card, { kind }] of this.#project.state.facts.workers)
      if (kind === "stray") this.#start({ kind: "work", card }, this.#project);
    try {
      while (await this.#turn());
    } catch (error) {
      this.#fail(error);
    }
    await Promise.all([...this.#jobs.values()].map(({ done }) => done));
    await Promise.all(this.#removals);
  }
}
