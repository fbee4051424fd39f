// Takes an answer to where it belongs. Each removes its cause in the commit that records it.
import { join } from "node:path";
import { answerCard } from "../dispatch/answer-card.ts";
import { type Answered, addAnswer, type Reply } from "../dispatch/answer-record.ts";
import { answerDecision, answerDesign, answerSplit } from "../planner/answer.ts";
import { stopsOf } from "../rules/conduct.ts";
import { cardIn, wordAmong } from "../rules/find.ts";
import type { AnswerFile } from "../rules/generated/formats.ts";
import { missedGoals } from "../rules/goals.ts";
import { featureIn } from "../rules/planning.ts";
import { refuse } from "../rules/refusal.ts";
import { dollars, oneLine } from "../rules/text.ts";
import { featureFolder, type Wait, waitsOf } from "../rules/waits.ts";
import { setFields } from "../store/yaml-edit.ts";
import type { World } from "../workspace/world.ts";
import { conductedFeature, readService, readServices, readSpend, type Service } from "./services.ts";

async function answerBudget(world: World, wait: Wait, { word, usd, why }: Reply): Promise<Answered> {
  const feature = conductedFeature(world, wait.feature ?? "");
  const spent = await readSpend(world, feature.name, await readServices(world, feature.conduct));
  const { id: to, follows } = wait;
  if (word === "ack") {
    await addAnswer(world.repo, { to, answer: "ack", follows, usd: spent, why });
    return { note: `${dollars(spent)} is accepted. Any further rise is reported again.` };
  }
  if (usd === undefined || usd <= spent)
    refuse(`The new budget has to be above the ${dollars(spent)} that is spent.`, wait.route);
  const file = `${featureFolder(feature.name)}/${feature.files.find((name) => /^feature\.ya?ml$/i.test(name))}`;
  setFields(join(world.repo.root, file), { budget_usd: usd });
  await addAnswer(world.repo, { to, answer: "raise", follows, usd, why });
  return { note: `The budget of ${feature.name} is now ${dollars(usd)}.`, paths: [file] };
}

async function answerWait(world: World, wait: Wait, reply: Reply): Promise<Answered> {
  const { id, kind, follows } = wait;
  if (wait.words.length === 0) refuse(`${id} takes no word. ${wait.reason}`, wait.route);
  const answer = wordAmong(reply.word, wait.words, id) as AnswerFile["answer"];
  if (kind === "design-review") return answerDesign(world, wait, reply);
  if (kind === "decision")
    return id.endsWith(".split") ? answerSplit(world, wait, reply) : answerDecision(world, wait, reply);
  if (kind === "breaker" && answer !== "stop") return answerBudget(world, wait, reply);
  await addAnswer(world.repo, { to: id, answer, follows, why: reply.why });
  return {
    note:
      answer === "stop"
        ? `${wait.feature} is stopped until: forge answer ${wait.feature} resume`
        : `Recorded ${answer} for ${id}.`,
  };
}

export async function answer(world: World, id: string, reply: Reply): Promise<Answered> {
  const { repo, state } = world;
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
  if (state.cards.has(id)) return answerCard(world, id, reply);
  const wait = waitsOf(state).find((one) => one.id === id);
  if (wait) return answerWait(world, wait, reply);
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
export async function resolveService(hub: World, id: string): Promise<[World, string]> {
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
    ({ world }) => world && (world.state.cards.has(own) || waitsOf(world.state).some((wait) => wait.id === own)),
  );
  if (holder && other)
    refuse(
      `${oneLine(id, 80)} is in both ${holder.root} and ${other.root}.`,
      "Use the command that forge queue prints.",
    );
  const service =
    holder ?? [...named.values()][0] ?? refuse(`There is no service "${oneLine(name ?? "", 80)}".`, "See: forge queue");
  return [service.world ?? refuse(`${name} cannot be read: ${service.unreadable}`, `Look in ${service.root}.`), own];
}
