// Read the facts, ask the schedule, start the jobs. Nothing here decides anything.
import pLimit from "p-limit";
import { budgetSpent } from "../rules/breaker.ts";
import { unnumbered } from "../rules/hints.ts";
import { closingKey, decideSteps, type RunView, type Step } from "../rules/schedule.ts";
import { listed } from "../rules/text.ts";
import type { Checker } from "../wave/run-checks.ts";
import { waveIn } from "../wave/verify-wave.ts";
import { gatedCards } from "../workspace/gated.ts";
import { rereadWorld, type World } from "../workspace/world.ts";
import { withClaim } from "./claim.ts";
import { closeWave } from "./close.ts";
import { mergeCard } from "./merge.ts";
import { undoForeignMoves } from "./ref-watch.ts";
import { choose, type Session } from "./session.ts";
import { clearBench, workCard } from "./work.ts";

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
  #world: World;

  /** `fail` is told of an error that no card can be blamed for, and has to abort the session. */
  constructor(session: Session, world: World, duties: Duties, checker: Checker, fail: (error: unknown) => void) {
    this.#session = session;
    this.#world = world;
    this.#duties = { ...duties };
    this.#checker = checker;
    this.#skipped = new Set([...gatedCards(world), ...(duties.forTeam ? unnumbered(world.state) : [])]);
    this.#fail = fail;
  }

  #spent(): string | undefined {
    const { journal, plan } = this.#session;
    return budgetSpent({ ...journal.ledger.spend, awakeMs: journal.awakeMs }, plan.config.budget);
  }

  async #read(): Promise<World> {
    const before = this.#world;
    this.#world = await rereadWorld(before.repo, this.#session.plan);
    const undone = await undoForeignMoves(before, this.#world);
    if (undone.length === 0) return this.#world;
    this.#session.journal.add({
      type: "warning",
      text: `Something other than forge moved ${listed(undone)}. forge put that back.`,
    });
    this.#world = await rereadWorld(before.repo, this.#session.plan);
    return this.#world;
  }

  async #work(card: string, slot: number, world: World): Promise<void> {
    const claimed = await withClaim(this.#session, world, card, async (now) => {
      if (this.#duties.single) this.#duties.only = { card };
      const bench = await workCard(this.#session, now, card, slot);
      if (bench) this.#removals.push(clearBench(this.#session, bench, true).catch(this.#fail));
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
      const world = await rereadWorld(session.shop.repo, session.plan);
      if (world.state.cards.get(card)?.state === "passed") await mergeCard(session, world, card, this.#checker, slot);
    });
  }

  #start({ kind, card }: Step & { card: string }, world: World): void {
    const taken = new Set([...this.#jobs.values()].map(({ slot }) => slot));
    let slot = 0;
    while (taken.has(slot)) slot += 1;
    const job = kind === "work" ? this.#work(card, slot, world) : this.#stage(card, slot);
    this.#jobs.set(card, { slot, done: job.catch(this.#fail).finally(() => this.#jobs.delete(card)) });
  }

  /** Returns whether the facts have changed, so that there is no job to wait for. */
  async #take(step: Step, world: World): Promise<boolean> {
    if (step.kind === "stop") this.#session.journal.add({ type: "stop", stop: step.stop });
    else if (step.kind !== "close") this.#start(step, world);
    else if (await closeWave(this.#session, world, step.wave, { call: !this.#spent(), land: !this.#duties.forTeam }))
      this.#closed.add(closingKey(waveIn(world.state, step.wave)));
    return step.kind === "stop" || step.kind === "close";
  }

  /** Returns whether there is more to do. */
  async #turn(): Promise<boolean> {
    const { journal, plan, shop, leaving } = this.#session;
    // A job that ends while the facts are being read still counts as active: the reading may have missed its result.
    const jobs = [...this.#jobs];
    const world = await this.#read();
    if (shop.abort?.aborted) return false;
    const halted = journal.ledger.stop !== null || leaving();
    const run = {
      ...this.#duties,
      active: new Set(jobs.map(([card]) => card)),
      skipped: this.#skipped,
      closed: this.#closed,
      halted,
      spent: this.#spent(),
    };
    const steps = decideSteps(world.state, { ...run, parallel: this.#duties.single ? 1 : plan.config.parallel });
    for (const step of steps) if (await this.#take(step, world)) return true;
    const pending = [...jobs.map(([, job]) => job), ...this.#jobs.values()];
    if (pending.length > 0) await Promise.race(pending.map(({ done }) => done));
    return pending.length > 0;
  }

  async run(): Promise<void> {
    // Agents that outlived a crash are taken over first, so that nothing overlapping starts beside them.
    for (const [card, { kind }] of this.#world.state.facts.workers)
      if (kind === "stray") this.#start({ kind: "work", card }, this.#world);
    try {
      while (await this.#turn());
    } catch (error) {
      this.#fail(error);
    }
    await Promise.all([...this.#jobs.values()].map(({ done }) => done));
    await Promise.all(this.#removals);
  }
}
