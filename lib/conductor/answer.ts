// Takes an answer to where it belongs. Each removes its cause in the commit that records it.
import { join } from "node:path";
import { answerCard } from "../actions/answer-card.ts";
import { type Answered, addAnswer, type Reply } from "../actions/answer-record.ts";
import { answerDecision, answerDesign, answerSplit } from "../planner/answer.ts";
import type { Project } from "../project/project.ts";
import type { AnswerFile } from "../rules/generated/formats.ts";
import { featureIn } from "../rules/plan/planning.ts";
import { missedGoals } from "../rules/queue/goals.ts";
import { featureFolder, type Wait, waitsOf } from "../rules/queue/waits.ts";
import { refuse } from "../rules/refusal.ts";
import { stopsOf } from "../rules/services/conduct.ts";
import { cardIn, wordAmong } from "../rules/state/find.ts";
import { dollars, oneLine } from "../rules/text.ts";
import { setFields } from "../store/yaml-edit.ts";
import { conductedFeature, readService, readServices, readSpend, type Service } from "./services.ts";

async function answerBudget(project: Project, wait: Wait, { word, usd, why }: Reply): Promise<Answered> {
  const feature = conductedFeature(project, wait.feature ?? "");
  const spent = await readSpend(project, feature.name, await readServices(project, feature.conduct));
  const { id: to, follows } = wait;
  if (word === "ack") {
    await addAnswer(project.repo, { to, answer: "ack", follows, usd: spent, why });
    return { note: `${dollars(spent)} is accepted. Any further rise is reported again.` };
  }
  if (usd === undefined || usd <= spent)
    refuse(`The new budget has to be above the ${dollars(spent)} that is spent.`, wait.route);
  const file = `${featureFolder(feature.name)}/${feature.files.find((name) => /^feature\.ya?ml$/i.test(name))}`;
  setFields(join(project.repo.root, file), { budget_usd: usd });
  await addAnswer(project.repo, { to, answer: "raise", follows, usd, why });
  return { note: `The budget of ${feature.name} is now ${dollars(usd)}.`, paths: [file] };
}

async function answerWait(project: Project, wait: Wait, reply: Reply): Promise<Answered> {
  const { id, kind, follows } = wait;
  if (wait.words.length === 0) refuse(`${id} takes no word. ${wait.reason}`, wait.route);
  const answer = wordAmong(reply.word, wait.words, id) as AnswerFile["answer"];
  if (kind === "design-review") return answerDesign(project, wait, reply);
  if (kind === "decision")
    return id.endsWith(".split") ? answerSplit(project, wait, reply) : answerDecision(project, wait, reply);
  if (kind === "breaker" && answer !== "stop") return answerBudget(project, wait, reply);
  await addAnswer(project.repo, { to: id, answer, follows, why: reply.why });
  return {
    note:
      answer === "stop"
        ? `${wait.feature} is stopped until: forge answer ${wait.feature} resume`
        : `Recorded ${answer} for ${id}.`,
  };
}

export async function answer(project: Project, id: string, reply: Reply): Promise<Answered> {
  const { repo, state } = project;
  const stops = stopsOf(state.facts, id);
  if (stops.length > 0 && (reply.word === "resume" || !state.cards.has(id))) {
    await addAnswer(repo, {
      to: id,
      answer: wordAmong(reply.word, ["resume"], "a stopped feature"),
      follows: stops.map((stop) => stop.id),
      why: reply.why,
    });
    return { note: `Go on with: forge conduct ${id}` };
  }
  if (state.cards.has(id)) return answerCard(project, id, reply);
  const wait = waitsOf(state).find((one) => one.id === id);
  if (wait) return answerWait(project, wait, reply);
  const goal = missedGoals(state).find((one) => one.id === id && one.triage === "untriaged");
  if (goal) {
    const word = wordAmong(reply.word, ["code", "requirement"], "a missed goal");
    await addAnswer(repo, { to: id, answer: word, follows: [goal.audit], why: reply.why });
    return {
      note:
        word === "code"
          ? "Noted. Write a card for what is missing: forge add"
          : `Noted. Correct the goal in .forge/waves/${goal.wave}.yaml.`,
    };
  }
  if (!/^wave-\d|\./.test(id) && !featureIn(state, id)) cardIn(state, id);
  return refuse(`Nothing is waiting under the id "${oneLine(id, 80)}".`, "See what is: forge queue");
}

/** `api/login` is `login` in the service `api`. */
export async function resolveService(hub: Project, id: string): Promise<[Project, string]> {
  const [name, own] = id.split("/", 2);
  if (own === undefined) return [hub, id];
  const named = new Map<string, Service>();
  for (const entry of hub.state.facts.plan.features.flatMap(({ conduct }) => conduct?.services ?? [])) {
    if (entry.name !== name) continue;
    const one = await readService(hub.repo.root, entry);
    named.set(one.root, one);
  }
  // Two features can give one name to different repositories.
  const [holder, other] = [...named.values()].filter(
    ({ project }) =>
      project && (project.state.cards.has(own) || waitsOf(project.state).some((wait) => wait.id === own)),
  );
  if (holder && other)
    refuse(
      `${oneLine(id, 80)} is in both ${holder.root} and ${other.root}.`,
      "Use the command that forge queue prints.",
    );
  const service =
    holder ?? [...named.values()][0] ?? refuse(`There is no service "${oneLine(name ?? "", 80)}".`, "See: forge queue");
  return [service.project ?? refuse(`${name} cannot be read: ${service.unreadable}`, `Look in ${service.root}.`), own];
}
