// A person's answer to a design, a decision or a proposed split. Each is written into the document that it concerns.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { answerCard } from "../actions/answer-card.ts";
import type { Answered, Reply } from "../actions/answer-record.ts";
import { personName } from "../git/commits.ts";
import type { Project } from "../project/project.ts";
import { unique } from "../rules/lists.ts";
import { featureIn } from "../rules/plan/planning.ts";
import { featureFolder, type Wait } from "../rules/queue/waits.ts";
import { refuse } from "../rules/refusal.ts";
import { listed } from "../rules/text.ts";
import { handYaml } from "../store/new-cards.ts";
import { splitFrontMatter } from "../store/parse.ts";
import { setFields } from "../store/yaml-edit.ts";
import { readPage, writePage } from "./pages.ts";

const needsReason = (id: string): never =>
  refuse("A rejection goes back to the planner, and needs its reason.", `forge answer ${id} reject --why "…"`);

export async function answerDesign(
  { repo, state }: Project,
  { id, feature: name = "" }: Wait,
  { word, why }: Reply,
): Promise<Answered> {
  const review =
    word === "approve"
      ? { approved: featureIn(state, name)?.design?.code }
      : { rejected: why?.trim() || needsReason(id) };
  const { body } = splitFrontMatter(readPage(repo.root, name, "design.md") ?? "");
  writePage(repo.root, name, "design.md", `---\n${handYaml({ ...review, by: await personName(repo) })}---\n${body}`);
  return {
    note: `The design is ${word === "approve" ? "approved" : "rejected"}. Go on with: forge plan --feature ${name}`,
    paths: [`${featureFolder(name)}/design.md`],
  };
}

export function answerDecision({ repo, state }: Project, { id }: Wait, { word, why }: Reply): Answered {
  const file = state.facts.plan.decisions.find((decision) => `${decision.id}.decision` === id)?.file ?? "";
  const status = word === "accept" ? "accepted" : "rejected";
  const note = why?.trim() || (word === "reject" ? needsReason(id) : undefined);
  setFields(join(repo.root, file), { status, ...(note && { note }) });
  return { note: `The decision is ${status}.`, paths: [file] };
}

export async function answerSplit(project: Project, wait: Wait, reply: Reply): Promise<Answered> {
  const { repo, state } = project;
  const old = wait.id.replace(/\.split$/, "");
  const drafts = state.facts.plan.cards.filter(({ draft, replaces }) => draft && replaces === old);
  const ids = drafts.map(({ id }) => id);
  if (reply.word === "reject") {
    for (const { file } of drafts) rmSync(join(repo.root, file));
    return { note: `Removed the drafts ${listed(ids)}.`, paths: drafts.map(({ file }) => file) };
  }
  if (state.cards.has(old))
    await answerCard(project, old, { ...reply, word: "abandon", why: reply.why ?? `Replaced by ${ids.join(", ")}.` });
  const dependents = state.facts.plan.cards.filter(
    ({ id, needs }) => needs.includes(old) && state.cards.get(id)?.state !== "done",
  );
  for (const { file } of drafts) setFields(join(repo.root, file), { draft: undefined });
  for (const { file, needs } of dependents)
    setFields(join(repo.root, file), { needs: unique(needs.flatMap((need) => (need === old ? ids : need))) });
  return {
    note: `${listed(ids)} replace ${old}, which is abandoned.`,
    paths: [...drafts, ...dependents].map(({ file }) => file),
  };
}
