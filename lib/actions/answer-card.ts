// A person's answer to a card.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scopeOf, seedTree } from "../attempt/attempt.ts";
import { commitWithReceipt, termsOf } from "../attempt/receipt.ts";
import { personName } from "../git/commits.ts";
import { changesBetween } from "../git/objects.ts";
import { endProcess } from "../os/child.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import { liveChild, readWorktrees } from "../project/worktree-notes.ts";
import { scopeViolations } from "../rules/plan/scope.ts";
import { refuse } from "../rules/refusal.ts";
import { allIds } from "../rules/state/chain.ts";
import { wordAmong } from "../rules/state/find.ts";
import { historyOf } from "../rules/state/history.ts";
import { foundationOf, topsOf } from "../rules/state/stack.ts";
import { type CardView, hasPassed } from "../rules/state/state.ts";
import { listed } from "../rules/text.ts";
import { withoutWorker } from "../run/work.ts";
import { replayOnBase } from "../staging/replay.ts";
import { setFields } from "../store/yaml-edit.ts";
import { handOver } from "../team/claims.ts";
import { removeWorktree } from "../worktrees/lifecycle.ts";
import { setCardBranch } from "../write/branches.ts";
import { type Answered, addAnswer, type Reply } from "./answer-record.ts";

/** The one liveness rule: nothing restarts a card, or removes its worktree, while its agent lives. */
function refuseWhileWorked({ state }: Project, id: string, { word, endAgent }: Reply): void {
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

async function clearWorktrees(project: Project, id: string): Promise<string[]> {
  const notes: (string | undefined)[] = [];
  const { team } = project.state.facts.plan.config;
  for (const worktree of readWorktrees(project.repo).filter(({ card }) => card === id)) {
    const child = liveChild(worktree);
    if (child) await endProcess(child);
    if (team && worktree.holder === "person") notes.push(await handOver(project, team.remote, id, false));
    notes.push(await removeWorktree(project.repo, worktree));
  }
  return notes.filter((note) => note !== undefined);
}

/** Checks all that an override needs, and returns the step that makes it. */
async function prepareOverride(project: Project, view: CardView, { why, atTerminal }: Reply) {
  const { repo, state } = project;
  const { id, card, links } = view;
  if (!why?.trim()) refuse("An override needs a written reason.", `forge answer ${id} override --why "…"`);
  if (!atTerminal) refuse("An override needs a terminal.", "Run it yourself, in your own shell.");
  const unmet = state.graph
    .needsOf(card)
    .filter((need) => !state.facts.records.landed.has(need) && !hasPassed(state.cards.get(need)));
  if (unmet.length > 0) refuse(`${id} needs ${listed(unmet)}, which has not passed.`, "Deal with that first.");
  const foundation = foundationOf(state, view);
  const { tip, conflicts } = await replayOnBase(project, foundation);
  const work = links.flatMap((link) =>
    link.type === "park" && link.record === view.park ? (link.record.work ?? []) : [],
  )[0];
  const seed = await seedTree(repo, work, tip);
  if (!seed || seed.conflicts.length + conflicts.length > 0)
    refuse(`${id} has no saved work that still applies.`, `forge answer ${id} redo`);
  const changes = await changesBetween(repo, tip, seed.tree);
  const outside = scopeViolations(
    changes.map(({ path }) => path),
    await scopeOf(project, card),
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
      project.refs,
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

export async function answerCard(start: Project, id: string, reply: Reply): Promise<Answered> {
  const project = withoutWorker(start, id);
  const { repo, state } = project;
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
  const override = word === "override" ? await prepareOverride(project, view, reply) : undefined;

  const notes: string[] = [];
  for (const member of unit) {
    notes.push(...(await clearWorktrees(project, member.id)));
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
