// Taking an answer to the repository that it belongs to.
import type { Answering } from "../actions/answer.ts";
import { answer } from "../actions/answer.ts";
import { refuseForgeBranch } from "../actions/plan.ts";
import type { Project } from "../project/project.ts";
import { itemFor } from "../rules/queue/answer.ts";
import type { Answered } from "../rules/queue/answer-request.ts";
import { refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { oneLine } from "../rules/text.ts";
import { writerFor } from "../write/write.ts";
import type { Service } from "./services.ts";
import { conductedFeature, readService, readServices, readSpend } from "./services.ts";

/** `api/login` is `login` in the service `api`. */
async function resolveService(hub: Project, id: string): Promise<[Project, string]> {
  const [name = "", own] = id.split("/", 2);
  if (own === undefined) return [hub, id];
  const entries = hub.plan.features
    .flatMap(({ conduct }) => conduct?.services ?? [])
    .filter((entry) => entry.name === name);
  const read = await Promise.all(entries.map((entry) => readService(hub.repo.root, entry)));
  // Two features can give one name to different repositories.
  const named = [...new Map(read.map((service) => [service.root, service])).values()];
  const holds = ({ project }: Service) =>
    project && (project.state.cards.has(own) || itemFor(project.state, { to: own, word: "" }));
  const [holder, other] = named.filter(holds);
  if (holder && other)
    refuse(
      `${oneLine(id, 80)} is in both ${holder.root} and ${other.root}.`,
      "Use the command that forge queue prints.",
    );
  const service = holder ?? named[0] ?? refuse(`There is no service "${oneLine(name, 80)}".`, "See: forge queue");
  return [service.project ?? refuse(`${name} cannot be read: ${service.unreadable}`, `Look in ${service.root}.`), own];
}

/** An answer to a feature's budget is weighed against what all of its services have spent by now. */
async function spentFor(project: Project, request: Answering): Promise<number | undefined> {
  const item = itemFor(project.state, request);
  if (item?.kind !== "recorded" || item.wait.kind !== "breaker") return undefined;
  const { name, conduct } = conductedFeature(project, item.feature ?? "");
  return readSpend(project, name, await readServices(project, conduct));
}

export async function answerAnywhere(hub: Project, given: Answering, say: Say): Promise<Answered> {
  const [project, to] = await resolveService(hub, given.to);
  refuseForgeBranch(project.repo);
  const request = { ...given, to };
  return answer(writerFor(project.repo, say), { ...request, spentUsd: await spentFor(project, request) });
}
