// What one command that calls agents holds from its start to its end.

import { timestamp } from "../os/clock.ts";
import { Journal, logFolder, runJournalFile } from "../project/journal.ts";
import type { Project } from "../project/project.ts";
import { checkoutReader, committedReader } from "../project/readers.ts";
import type { ReceiptFile, RunFile } from "../rules/generated/formats.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Failure } from "../rules/review/rounds.ts";
import type { Stamped } from "../rules/schedule/run-totals.ts";
import type { Plan } from "../rules/state/facts.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { randomCode } from "../store/records.ts";
import { type CommandRunner, openCommandRunner, withVariables } from "../worktrees/command-runner.ts";
import type { Writer } from "../write/write.ts";

/** The only way to ask a person anything. An unattended session is not given one. */
export interface Asker {
  /** Returns the index of the chosen option. The first is the recommended one. */
  choose(question: string, options: readonly string[]): Promise<number>;
  text(question: string): Promise<string>;
}

/** What the command line hands to a session. */
export interface Host {
  listen(event: Stamped): void;
  abort: AbortSignal;
  asker?: Asker;
}

export interface Session extends Writer {
  /** These two follow the plan, as of the latest `read`. */
  runner: CommandRunner;
  plan: Plan;
  journal: Journal;
  asker?: Asker;
  /** A run's journal outlives a crash. Any other session records its spend after each call. */
  isRun: boolean;
  /** The feature that the planner's spend counts for. */
  feature?: string;
  /** By agent: the time before which it is not started, and how often in a row it has had to rest. */
  resting: Map<string, { untilMs: number; rests: number }>;
  /** By card, the last receipt that this session has written. */
  proven: Map<string, ReceiptFile>;
  /** By worktree, the dollars that are set aside for the call that is under way there. */
  reserved: Map<string, number>;
  /** A person has asked that no more cards start. */
  leaving(): boolean;
  /** Cards whose claim a person has released under this machine. */
  lost: Set<string>;
  /** Whether base is known to have passed its commands, or is a red one that the run is meant to mend. */
  base?: "green" | "red";
  /** How many failures may yet turn out to be the environment's. No card starts meanwhile. */
  inquiries: number;
  /** What has stayed broken in the environment, and has stopped the run. */
  outage?: string;
}

const AGAIN = "Put that right, and run the command again. What was finished is kept.";

/** The attempt is over, and this is why. Outside a run, where nothing parks, it is a refusal like any other. */
export class Ended extends Refusal {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super({ problem: failure.reason, cure: AGAIN });
    this.failure = failure;
  }
}

/** The work cannot go on now, through no fault of the card's. It stays ready, and keeps its worktree. */
export class Halted extends Refusal {
  constructor(problem: string) {
    super({ problem, cure: AGAIN });
  }
}

/** A run goes on with the journal of one that crashed. Any other session has a journal of its own. */
export async function openSession(
  project: Project,
  mode: RunFile["mode"],
  host: Host,
  isRun = false,
): Promise<Session> {
  const { repo } = project;
  const { plan } = project.state.facts;
  const fresh = `${timestamp().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}-${randomCode(2)}`;
  const file = isRun ? runJournalFile(repo) : `${logFolder(repo, fresh)}/journal.jsonl`;
  const journal = new Journal(file, host.listen, (await readSecrets(repo, plan.config)).clean);
  const resumed = journal.totals.run;
  const say = (text: string) => journal.add({ type: "info", text });
  journal.add({ type: "start", run: resumed || fresh, mode, budget: plan.config.budget });
  if (resumed) say(`Going on with run ${resumed}, which was cut short. What it spent still counts.`);

  const warn = (text: string) => journal.add({ type: "warning", text });
  const onInvalidPlan = (problem: string) =>
    warn(`The plan on ${repo.branch} is not valid, so the run keeps the last one that was. ${problem}`);
  const reader = isRun ? committedReader(project, onInvalidPlan) : checkoutReader(project);
  const runner = await openCommandRunner(repo, plan.config, warn, host.abort);
  const session: Session = {
    repo,
    runner: {
      ...withVariables(runner, { FORGE_RUN: journal.totals.run }),
      noteUnlisted: (subject, destinations) => journal.add({ type: "unlisted", subject, destinations }),
    },
    plan,
    journal,
    asker: host.asker,
    isRun,
    say,
    resting: new Map(),
    proven: new Map(),
    reserved: new Map(),
    leaving: () => false,
    lost: new Set(),
    inquiries: 0,
    async read() {
      const now = await reader();
      session.plan = now.state.facts.plan;
      session.runner = { ...session.runner, config: session.plan.config };
      return now;
    },
  };
  return session;
}

/** A branch point. Unattended, it takes the first option. */
export async function choose<Value>(
  { asker, journal }: Session,
  question: string,
  ...options: [[string, Value], ...[string, Value][]]
): Promise<Value> {
  if (!asker) return options[0][1];
  journal.add({ type: "prompt" });
  return (options[
    await asker.choose(
      question,
      options.map(([label]) => label),
    )
  ] ?? options[0])[1];
}

export function askFor({ asker, journal }: Session, question: string): Promise<string> {
  if (asker) journal.add({ type: "prompt" });
  return asker?.text(question) ?? Promise.resolve("");
}
