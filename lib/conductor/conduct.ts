// One feature through several repositories. It never edits a service's code, and never kills a process.

import { pause, timestamp } from "../os/clock.ts";
import { breakRunLock, liveRun, staleLock, withLock } from "../project/lock.ts";
import { type Project, readProject } from "../project/project.ts";
import { readReadiness } from "../project/runs.ts";
import { refuseInsideRun } from "../project/worktree-notes.ts";
import { dollars } from "../rules/amounts.ts";
import { newRecord } from "../rules/effects.ts";
import type { WaitFile } from "../rules/generated/formats.ts";
import { featureFolder } from "../rules/plan/features.ts";
import { decidePlanStep } from "../rules/plan/planning.ts";
import { planningItems, stopsOf } from "../rules/queue/planning-items.ts";
import { type Problem, Refusal, refuse, refuseAny } from "../rules/refusal.ts";
import type { Move } from "../rules/services/conduct.ts";
import { decideService, progressOf, spendLimit, stepDue } from "../rules/services/conduct.ts";
import type { Say } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";
import { writeEffects, writerFor } from "../write/write.ts";
import { launch, launchFolder, readLaunch } from "./launch.ts";
import { branchInReview, type Conducted, conductedFeature, readServices, readSpend, type Service } from "./services.ts";

const POLL_MS = 300;
const WATCH_MS = 2000;

export interface ConductOrder {
  feature: string;
  mode: "auto" | "autonomy";
  /** Stay, and go on as people answer. */
  watch: boolean;
  abort: AbortSignal;
  say: Say;
  /** Takes the feature's own planning as far as it goes. */
  plan(project: Project): Promise<unknown>;
}

export interface FeatureStatus {
  is: "finished" | "waiting" | "stopped" | "busy";
  services: { name: string; is: Move["is"] }[];
  spent_usd: number;
}

/** There is no falling back to `auto`: a person asked for something else. */
async function refuseUnready(services: readonly Service[]): Promise<void> {
  const problems: Problem[] = [];
  const cure = "Conduct in auto until forge readiness reads L4 in every service.";
  for (const service of services) {
    const readiness = service.project
      ? await readReadiness(service.project).catch((error) =>
          error instanceof Refusal ? error.message : Promise.reject(error),
        )
      : service.unreadable;
    if (typeof readiness === "string")
      problems.push({ problem: `The readiness of ${service.name} cannot be read: ${readiness}`, cure });
    else if (readiness.level < 4)
      problems.push({
        problem: `${service.name} reads L${readiness.level}, and autonomy needs L4. It fails: ${readiness.lacks.join("; ")}.`,
        cure,
      });
  }
  refuseAny(problems);
}

async function addEntry(
  hub: Project,
  feature: string,
  key: string,
  entry: Pick<WaitFile, "id" | "kind" | "reason" | "route" | "service" | "usd">,
  say: Say,
): Promise<void> {
  const name = `${feature}-${entry.service ?? "budget"}-${key}-${randomCode(2)}`;
  const record = newRecord("wait", name, { version: 1, ...entry, feature, at: timestamp() });
  await writeEffects(writerFor(hub.repo, say), [record], { subject: `note that ${entry.id} needs a person` });
  say(`${entry.id}: ${entry.reason}`);
}

async function carryOut(
  hub: Project,
  { name }: Conducted,
  service: Service,
  move: Move,
  { mode, say }: ConductOrder,
): Promise<void> {
  if (move.is === "stuck") {
    const id = `${name}.${service.name}.stuck`;
    await addEntry(
      hub,
      name,
      move.key,
      { id, kind: "stuck", reason: move.reason, route: `forge answer ${id} retry`, service: service.name },
      say,
    );
  }
  if (move.is !== "launch" || !service.project) return;
  if (move.unlock) breakRunLock(service.project.repo);
  const args =
    move.step === "run"
      ? ["run", mode]
      : ["plan", "--feature", name, "--service", service.name, "--from", hub.repo.root];
  say(`${service.name}: forge ${args.slice(0, move.step === "run" ? 2 : 1).join(" ")}`);
  launch(launchFolder(hub.repo, name, service.name), service.root, args, {
    step: move.step,
    failures: move.failures,
    before: progressOf(service.project.state, name),
  });
}

/** Returns whether the budget holds the feature back. */
async function checkBudget(hub: Project, feature: Conducted, usd: number, say: Say): Promise<boolean> {
  const id = `${feature.name}.budget`;
  if (planningItems(hub.state).some((wait) => wait.id === id)) return true;
  const limit = spendLimit(hub.state.facts, feature);
  if (usd <= limit) return false;
  const reason = `${feature.name} has cost ${dollars(usd)}, and its limit is ${dollars(limit)}.`;
  await addEntry(
    hub,
    feature.name,
    "over",
    { id, kind: "breaker", reason, route: `forge answer ${id} raise ${Math.ceil(usd * 1.5)}`, usd },
    say,
  );
  return true;
}

/** `told` holds the services whose other run has been mentioned. */
async function tick(hub: Project, order: ConductOrder, told: Set<string>): Promise<FeatureStatus> {
  const feature = conductedFeature(hub, order.feature);
  const { facts } = hub.state;
  // Read before the services, so that a launch is never seen as over while its facts are seen as they were.
  const launches = new Map(
    feature.conduct.services.map(({ name }) => [name, readLaunch(launchFolder(hub.repo, feature.name, name))]),
  );
  const services = await readServices(hub, feature.conduct);
  const standing: FeatureStatus = {
    is: "waiting",
    services: [],
    spent_usd: await readSpend(hub, feature.name, services),
  };
  if (stopsOf(facts, feature.name).length > 0 || (await checkBudget(hub, feature, standing.spent_usd, order.say)))
    return { ...standing, is: "stopped" };
  const step = decidePlanStep(hub.state, feature);
  if (step === "wait") return standing;
  if (step !== "done") return order.plan(hub).then(() => ({ ...standing, is: "busy" }));

  const merges = order.mode === "autonomy";
  const finished = (name: string) =>
    services.some(
      (one) =>
        one.name === name &&
        one.project &&
        !launches.get(name)?.alive &&
        stepDue(one.project.state, feature, merges) === "finished",
    );
  for (const service of services) {
    const known = {
      name: service.name,
      launch: launches.get(service.name),
      ...(service.project
        ? {
            state: service.project.state,
            died: staleLock(service.project.repo),
            occupied: liveRun(service.project.repo) !== undefined,
          }
        : { unreadable: service.unreadable }),
    };
    const decided = decideService(facts, feature, known, { nowMs: Date.now(), merges });
    const held =
      decided.is === "launch" && (!service.needs.every(finished) || (await branchInReview(service, feature)));
    const move: Move = held ? { is: "waiting" } : decided;
    if (move.is === "launch" && merges) await refuseUnready(services);
    if (move.is === "busy" && move.behindOther && !told.has(service.name)) {
      told.add(service.name);
      order.say(`${service.name}: waiting for another run there to end`);
    }
    await carryOut(hub, feature, service, move, order);
    standing.services.push({ name: service.name, is: move.is === "launch" ? "busy" : move.is });
  }
  const all = standing.services.map(({ is }) => is);
  if (all.includes("busy")) return { ...standing, is: "busy" };
  return { ...standing, is: all.every((is) => is === "finished") ? "finished" : "waiting" };
}

export async function conduct(start: Project, order: ConductOrder): Promise<FeatureStatus> {
  const { repo } = start;
  refuseInsideRun(repo, "conduct");
  const { name, conduct: file } = conductedFeature(start, order.feature);
  if (order.mode === "autonomy") await refuseUnready(await readServices(start, file));
  if (file.budget_usd === undefined)
    refuse(
      `${name} has no budget, and the conductor starts run after run.`,
      `Add budget_usd to ${featureFolder(name)}/feature.yaml.`,
    );
  const told = new Set<string>();
  const follow = async () => {
    for (;;) {
      const standing = await tick(await readProject(repo), order, told);
      const goesOn = standing.is === "busy" || (order.watch && standing.is !== "finished");
      if (goesOn) await pause(standing.is === "busy" ? POLL_MS : WATCH_MS);
      if (!goesOn || order.abort.aborted) return standing;
    }
  };
  return withLock(repo, `conduct-${name}`, follow, 0);
}
