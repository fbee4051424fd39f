// A person's answer to a card or a wait.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { scopeOf, seedTree } from "../attempt/attempt.ts";
import { commitWithReceipt, termsOf } from "../attempt/receipt.ts";
import { personName } from "../git/commits.ts";
import { changesBetween } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import { timestamp } from "../os/clock.ts";
import type { Project } from "../project/project.ts";
import type { Effect } from "../rules/effects.ts";
import { scopeViolations } from "../rules/plan/scope.ts";
import { decideAnswer } from "../rules/queue/answer.ts";
import type { Answered, AnswerRequest } from "../rules/queue/answer-request.ts";
import { type Problem, refuse, refuseAny } from "../rules/refusal.ts";
import { cardIn } from "../rules/state/find.ts";
import { historyOf, lastWork } from "../rules/state/history.ts";
import { foundationOf, topsOf } from "../rules/state/stack.ts";
import type { CardView } from "../rules/state/state.ts";
import { withoutWorker } from "../rules/state/state.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { replayOnBase } from "../staging/replay.ts";
import { locate } from "../store/layout.ts";
import { randomCode } from "../store/records.ts";
import { schemaProblems } from "../store/schema-problems.ts";
import { ownClaims } from "../team/claims.ts";
import type { Decision, Writer } from "../write/write.ts";
import { write } from "../write/write.ts";
import { releaseCard } from "./claim.ts";

export interface Answering extends Omit<AnswerRequest, "by" | "at" | "code" | "file" | "saveDefaultIn"> {
  saveDefault?: boolean;
  /** Unless these are given, it is by whoever runs forge, and its records get a random name. */
  by?: string;
  code?: string;
}

/** The commit that turns a parked card's saved work into a pass. `answer` is the id of the record that overrides. */
async function overrideCommit(
  project: Project,
  view: CardView,
  answer: string,
  { why = "", by }: AnswerRequest,
): Promise<string> {
  const { repo, state } = project;
  const { id, card, links } = view;
  const foundation = foundationOf(state, view);
  const { tip, conflicts } = await replayOnBase(project, foundation);
  const seed = await seedTree(repo, lastWork(links), tip);
  if (!seed || seed.conflicts.length + conflicts.length > 0)
    refuse(`${id} has no saved work that still applies.`, `forge answer ${id} redo`);
  const changes = await changesBetween(repo, tip, seed.tree);
  const [outside] = scopeViolations(
    changes.map(({ path }) => path),
    await scopeOf(project, card),
  );
  if (outside)
    refuse(
      `An override cannot widen a card: ${outside.text}.`,
      `Edit allow in ${card.file}, or: forge answer ${id} redo`,
    );

  const { follows, attempt, lessons, rounds, tally, retried } = historyOf(view);
  const reason = (await readSecrets(repo, state.facts.plan.config)).clean(why);
  return commitWithReceipt(repo, state.facts.plan.config, card, seed.tree, {
    version: 1,
    card: id,
    follows: [...follows, answer],
    at: timestamp(),
    run: null,
    attempt: attempt - 1,
    fingerprint: card.fingerprint,
    lessons,
    rounds,
    tally,
    ...termsOf(view, tip, topsOf(foundation), changes),
    by: { engineer: "agent", reviewer: "nobody", manager: "human" },
    retried,
    checks: [],
    criteria: [],
    decision: { id: answer, reason },
    override: { why: reason, by },
  });
}

function defaultsFile({ root }: Repo): string {
  return existsSync(join(root, ".forge/defaults.yml")) ? ".forge/defaults.yml" : ".forge/defaults.yaml";
}

/** A flag can take the answer's record, or the card that it widens, past a limit of its schema. */
function problemsOf(effect: Effect): Problem[] {
  if (effect.kind === "record" && effect.record === "answer")
    return schemaProblems("answer", JSON.parse(JSON.stringify(effect.value)));
  if (effect.kind !== "edit" || locate(effect.file)?.kind !== "card") return [];
  // As a draft, a card needs no other field than a title.
  const problems = schemaProblems("card", { ...effect.fields, title: effect.file, draft: true });
  return problems.map((problem) => ({ ...problem, file: effect.file }));
}

export async function answer(writer: Writer, { saveDefault, ...given }: Answering): Promise<Answered> {
  const { repo } = writer;
  const request: AnswerRequest = {
    ...given,
    by: given.by ?? (await personName(repo)),
    at: timestamp(),
    code: given.code ?? randomCode(),
    saveDefaultIn: saveDefault ? defaultsFile(repo) : undefined,
  };
  const { to, word, code } = request;

  async function decide(project: Project): Promise<Decision<Answered>> {
    const { effects, answered } = decideAnswer(project.state, request);
    refuseAny(effects.flatMap(problemsOf));
    if (word === "override") {
      const state = withoutWorker(project.state, to);
      const commit = await overrideCommit({ ...project, state }, cardIn(state, to), `${to}-${code}`, request);
      effects.push({ kind: "card-branch", card: to, commit });
    }
    return { effects, result: answered };
  }

  const answered = await write(writer, decide, { subject: `answer ${to} ${word}` });
  // A card that a person had started was claimed for them.
  const claimed = answered.kind === "cards" ? answered.cards.filter((card) => ownClaims(repo).includes(card)) : [];
  for (const card of claimed) await releaseCard(writer, card, writer.say);
  return answered;
}
