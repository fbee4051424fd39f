// A person's answer to a card.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { allIds } from "../rules/chain.ts";
import { wordAmong } from "../rules/find.ts";
import { historyOf } from "../rules/history.ts";
import { refuse } from "../rules/refusal.ts";
import { scopeViolations } from "../rules/scope.ts";
import { foundationOf, topsOf } from "../rules/stack.ts";
import { type CardView, hasPassed } from "../rules/state.ts";
import { listed } from "../rules/text.ts";
import { setFields } from "../store/yaml-edit.ts";
import { endProcess } from "../system/child.ts";
import { timestamp } from "../system/clock.ts";
import { personName } from "../system/commits.ts";
import { changesBetween } from "../system/objects.ts";
import { replayOnBase } from "../wave/replay.ts";
import { liveChild, readBenches } from "../workspace/bench.ts";
import { setCardBranch } from "../workspace/branches.ts";
import { handOver } from "../workspace/claims.ts";
import { removeBench } from "../workspace/worktrees.ts";
import type { World } from "../workspace/world.ts";
import { type Answered, addAnswer, type Reply } from "./answer-record.ts";
import { scopeOf, seedTree } from "./attempt.ts";
import { commitWithReceipt, termsOf } from "./receipt.ts";
import { withoutWorker } from "./work.ts";

/** The one liveness rule: nothing restarts a card, or removes its worktree, while its agent lives. */
function refuseWhileWorked({ state }: World, id: string, { word, endAgent }: Reply): void {
  const worker = state.facts.workers.get(id);
  if (!worker || worker.kind === "person") return;
  if (worker.kind !== "hung" && worker.kind !== "stray")
    refuse(
      `${id} is running. ${worker.detail}`,
      worker.kind === "stale-claim" ? `forge unlock --card ${id}` : "Wait for it, or: forge stop",
    );
  if (!endAgent)
    refuse(`The agent of ${id} is still alive.`, `End it yourself, or: forge answer ${id} ${word} --end-agent`);
}

async function clearBenches(world: World, id: string): Promise<string[]> {
  const notes: (string | undefined)[] = [];
  const { team } = world.state.facts.plan.config;
  for (const bench of readBenches(world.repo).filter(({ card }) => card === id)) {
    const child = liveChild(bench);
    if (child) await endProcess(child);
    if (team && bench.holder === "person") notes.push(await handOver(world, team.remote, id, false));
    notes.push(await removeBench(world.repo, bench));
  }
  return notes.filter((note) => note !== undefined);
}

/** Checks all that an override needs, and returns the step that makes it. */
async function prepareOverride(world: World, view: CardView, { why, atTerminal }: Reply) {
  const { repo, state } = world;
  const { id, card, links } = view;
  if (!why?.trim()) refuse("An override needs a written reason.", `forge answer ${id} override --why "…"`);
  if (!atTerminal) refuse("An override needs a terminal.", "Run it yourself, in your own shell.");
  const unmet = state.graph
    .needsOf(card)
    .filter((need) => !state.facts.records.landed.has(need) && !hasPassed(state.cards.get(need)));
  if (unmet.length > 0) refuse(`${id} needs ${listed(unmet)}, which has not passed.`, "Deal with that first.");
  const foundation = foundationOf(state, view);
  const { tip, conflicts } = await replayOnBase(world, foundation);
  const work = links.flatMap((link) =>
    link.type === "park" && link.record === view.park ? (link.record.work ?? []) : [],
  )[0];
  const seed = await seedTree(repo, work, tip);
  if (!seed || seed.conflicts.length + conflicts.length > 0)
    refuse(`${id} has no saved work that still applies.`, `forge answer ${id} redo`);
  const changes = await changesBetween(repo, tip, seed.tree);
  const outside = scopeViolations(
    changes.map(({ path }) => path),
    await scopeOf(world, card),
  );
  if (outside[0])
    refuse(
      `An override cannot widen a card: ${outside[0].text}.`,
      `Edit allow in ${card.file}, or: forge answer ${id} redo`,
    );

  return async (answer: string) => {
    const { follows, attempt, lessons, rounds, tally, retried } = historyOf(view);
    const receipt = {
      ...{
        version: 1 as const,
        card: id,
        follows: [...follows, answer],
        at: timestamp(),
        run: null,
        attempt: attempt - 1,
        fingerprint: card.fingerprint,
        lessons,
        rounds,
        tally,
      },
      ...termsOf(view, tip, topsOf(foundation), changes),
      ...{ by: { engineer: "agent", reviewer: "nobody", manager: "human" }, retried, checks: [], criteria: [] },
      decision: { id: answer, reason: why },
      override: { why, by: await personName(repo) },
    };
    await setCardBranch(
      repo,
      world.refs,
      id,
      await commitWithReceipt(repo, state.facts.plan.config, card, seed.tree, receipt),
    );
  };
}

/** Returns the text of the chosen option. */
function checkOption({ id, park }: CardView, { word, option }: Reply): string | undefined {
  if (option === undefined) return undefined;
  const chosen = park?.options.find((one) => one.id === option.toUpperCase());
  if (!chosen) refuse(`${id} has no option ${option}.`, `See its options with: forge show ${id}`);
  if (chosen.answer !== word)
    refuse(
      `Option ${chosen.id} is a ${chosen.answer}, not a ${word}.`,
      `forge answer ${id} ${chosen.answer} --option ${chosen.id}`,
    );
  return chosen.text;
}

const NOTES = {
  redo: "will start again from a clean slate",
  unblock: "will go on, from its saved work if it has any, with fresh rounds",
  abandon: "is abandoned",
  override: "is marked as passed. Its wave will need --accept to land",
};

export async function answerCard(start: World, id: string, reply: Reply): Promise<Answered> {
  const world = withoutWorker(start, id);
  const { repo, state } = world;
  const view = state.cards.get(id);
  if (!view || view.state === "done")
    refuse(`${id} has landed, and takes no answer.`, "Revert its commit, or write a new card.");
  const word = view.park
    ? wordAmong(reply.word, ["redo", "unblock", "abandon", "override"], "a parked card")
    : wordAmong(reply.word, ["redo", "abandon"], `a card that is ${view.state}`);
  const { why, rounds, saveDefault } = reply;
  const chosen = checkOption(view, reply);
  const standing = why ?? chosen;
  const topic = view.park?.question?.topic;
  if ((rounds !== undefined || saveDefault) && word !== "unblock")
    refuse("--rounds and --save-default go with unblock only.", `forge answer ${id} unblock`);
  if (saveDefault && !(topic && standing))
    refuse(
      "--save-default needs a parked question, and a reply to it.",
      `forge answer ${id} unblock --why "…" --save-default`,
    );
  const partners =
    word === "redo" || word === "abandon"
      ? state.graph.partners(id).flatMap((other) => state.cards.get(other) ?? [])
      : [];
  const unit = [
    view,
    ...partners.filter((other) => other.state !== "done" && (other.links.length > 0 || word === "abandon")),
  ];
  for (const member of unit) refuseWhileWorked(start, member.id, reply);
  const override = word === "override" ? await prepareOverride(world, view, reply) : undefined;

  const notes: string[] = [];
  for (const member of unit) {
    notes.push(...(await clearBenches(world, member.id)));
    const own = member === view && { option: reply.option?.toUpperCase(), rounds };
    const answer = await addAnswer(repo, { to: member.id, answer: word, follows: allIds(member.links), why, ...own });
    await override?.(answer);
  }
  const defaults = [".forge/defaults.yml"].find((path) => existsSync(join(repo.root, path))) ?? ".forge/defaults.yaml";
  if (saveDefault && topic) setFields(join(repo.root, defaults), { [topic]: standing });
  return {
    note: [...unit.map((member) => `${member.id} ${NOTES[word]}.`), ...notes].join("\n"),
    paths: saveDefault ? [defaults] : [],
  };
}
