// Read the facts, ask the schedule, start the jobs. Nothing here decides anything.

import { stageCards } from "../actions/merge.ts";
import { returnConflicts } from "../actions/outcome.ts";
import { adapterOf, programFor } from "../agents/roster.ts";
import { pause } from "../os/clock.ts";
import { CARD_ROLES } from "../preflight/preflight.ts";
import type { Project } from "../project/project.ts";
import { sum } from "../rules/lists.ts";
import { budgetSpent } from "../rules/schedule/breaker.ts";
import { cardsCovered } from "../rules/schedule/budget.ts";
import type { RunView, Step } from "../rules/schedule/schedule.ts";
import { closingKey, decideSteps } from "../rules/schedule/schedule.ts";
import { waveIn } from "../rules/state/find.ts";
import { listed } from "../rules/text.ts";
import { undoForeignMoves } from "../session/ref-watch.ts";
import type { Session } from "../session/session.ts";
import { choose, Halted } from "../session/session.ts";
import { leaveNothingRed } from "./red-wave.ts";
import { withClaim } from "./team.ts";
import { closeWave } from "./wave-end.ts";
import { workCard } from "./work.ts";

/** What this run does of all that a run can do. */
export interface Duties extends Pick<RunView, "merges" | "works" | "closes" | "only" | "forTeam"> {
  /** It keeps to the first card that it gets. */
  single?: boolean;
  /** `test` or `smoke` may fail on base. */
  redBase?: boolean;
}

/** How soon a free slot notices what a person has answered or committed. */
const POLL_MS = 1000;

export class Loop {
  readonly #session: Session;
  readonly #duties: Duties;

  readonly #fail: (error: unknown) => void;
  readonly #jobs = new Map<string, Promise<void>>();
  readonly #skipped = new Set<string>();
  readonly #closed = new Set<string>();
  #staging: { cards: string[]; done: Promise<void> } | undefined;
  #project: Project;
  /** The base on which the passed cards are known to apply. */
  #appliesTo: string | undefined;

  /** `fail` is told of an error that no card can be blamed for, and has to abort the session. */
  constructor(session: Session, project: Project, duties: Duties, fail: (error: unknown) => void) {
    this.#session = session;
    this.#project = project;
    this.#duties = { ...duties };

    this.#fail = fail;
  }

  #spent(): string | undefined {
    const { journal, plan } = this.#session;
    return budgetSpent({ ...journal.totals.spend, awakeMs: journal.awakeMs }, plan.config.budget);
  }

  /** The facts, once branches that were moved behind forge's back and cards that base has left behind are dealt with. */
  async #read(): Promise<Project> {
    const session = this.#session;
    const before = this.#project;
    this.#project = await session.read();
    const undone = await undoForeignMoves(before, this.#project);
    if (undone.length > 0) {
      session.journal.add({
        type: "warning",
        text: `Something other than forge moved ${listed(undone)}. forge put that back.`,
      });
      this.#project = await session.read();
    }
    if (this.#duties.closes && this.#appliesTo !== this.#project.base) {
      this.#appliesTo = this.#project.base;
      if (await returnConflicts(session, this.#project)) this.#project = await session.read();
    }
    return this.#project;
  }

  async #work(card: string): Promise<void> {
    const session = this.#session;
    const wasOurs = await withClaim(session, card, async () => {
      if (this.#duties.single) this.#duties.only = { card };
      await workCard(session, card);
    });
    if (!wasOurs) this.#skipped.add(card);
  }

  async #stage(cards: readonly string[]): Promise<void> {
    for (const card of cards) {
      const question = `${card} passed. Read it with: forge diff ${card}`;
      const merges = await choose(
        this.#session,
        question,
        ["Merge it into staging", true],
        ["Leave it unmerged", false],
      );
      if (!merges) this.#skipped.add(card);
    }
    const chosen = cards.filter((card) => !this.#skipped.has(card));
    await stageCards(this.#session, chosen).catch((error) => {
      if (!(error instanceof Halted)) throw error;
    });
  }

  #startStaging(cards: string[]): void {
    const forget = () => {
      this.#staging = undefined;
    };
    this.#staging = { cards, done: this.#stage(cards).catch(this.#fail).finally(forget) };
  }

  #startWork(card: string): void {
    const done = this.#work(card)
      .catch(this.#fail)
      .finally(() => this.#jobs.delete(card));
    this.#jobs.set(card, done);
  }

  /** How many cards may run now: as many as there are slots, and as the budget covers. */
  #room(running: readonly string[]): number {
    const { journal, plan } = this.#session;
    const { parallel, budget } = plan.config;
    const agents = CARD_ROLES.flatMap((role) => programFor(plan.config, role) ?? []);
    const keepToCaps = agents.every((agent) => adapterOf(agent).takesCap);
    const usdPerCard = sum(agents.map(({ price }) => price?.call ?? 0));
    return this.#duties.single
      ? 1
      : Math.min(parallel, cardsCovered(journal.totals, budget, running, { keepToCaps, usdPerCard }));
  }

  #pending(): Promise<void>[] {
    return [...this.#jobs.values(), ...(this.#staging ? [this.#staging.done] : [])];
  }

  async #close(project: Project, wave: number): Promise<void> {
    const view = waveIn(project.state, wave);
    const { forTeam } = this.#duties;
    const hasEnded = await closeWave(this.#session, project, view, {
      mayCall: !this.#spent(),
      mayLand: !forTeam,
    });
    if (hasEnded) this.#closed.add(closingKey(view));
  }

  /** Returns whether the facts have changed, so that there is no job to wait for. */
  async #take(step: Step, project: Project): Promise<boolean> {
    if (step.kind === "stop") this.#session.journal.add({ type: "stop", stop: step.stop });
    else if (step.kind === "close") await this.#close(project, step.wave);
    else if (step.kind === "stage") this.#startStaging(step.cards);
    else this.#startWork(step.card);
    return step.kind === "stop" || step.kind === "close";
  }

  /** Returns whether there is more to do. */
  async #turn(): Promise<boolean> {
    // A job that ends while the facts are being read still counts as active: the reading may have missed its result.
    const active = [...this.#jobs.keys()];
    const staging = this.#staging?.cards;
    const earlier = this.#pending();
    const project = await this.#read();
    const { journal, plan, runner, leaving, inquiries, outage } = this.#session;
    if (runner.abort?.aborted) return false;

    const steps = decideSteps(project.state, {
      ...this.#duties,
      works: this.#duties.works && inquiries === 0,
      merges: this.#duties.merges && !outage,
      active: new Set(active),
      staging: new Set(staging),
      skipped: this.#skipped,
      closed: this.#closed,
      halted: journal.totals.stop !== null || leaving(),
      spent: this.#spent(),
      parallel: this.#room(active),
    });
    for (const step of steps) if (await this.#take(step, project)) return true;
    const pending = [...earlier, ...this.#pending()];
    if (pending.length === 0) return false;
    await (this.#jobs.size < plan.config.parallel ? pause(POLL_MS, ...pending) : Promise.race(pending));
    return true;
  }

  async run(): Promise<void> {
    const session = this.#session;
    // Agents that outlived a crash are taken over first, so that nothing overlapping starts beside them.
    for (const [card, { kind }] of this.#project.state.facts.workers) if (kind === "stray") this.#startWork(card);
    try {
      while (await this.#turn());
      const endsByItself = !session.runner.abort?.aborted && !session.leaving();
      if (endsByItself && this.#duties.closes)
        await leaveNothingRed(session, (view) => this.#closed.has(closingKey(view)));
    } catch (error) {
      this.#fail(error);
    }
    await Promise.all(this.#pending());
  }
}
