// A review that requests changes sends a card back, or gives a landed one a follow-up.

import { tryGit } from "../git/git.ts";
import { isRecordPath } from "../git/objects.ts";
import { landedCommits } from "../landing/changes.ts";
import type { Reply } from "../messages/replies.ts";
import { waveForNewCard } from "../planner/one-card.ts";
import type { Project } from "../project/project.ts";
import type { Remark } from "../rules/hosts/host.ts";
import { unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuseAny } from "../rules/refusal.ts";
import type { Receipt } from "../rules/state/facts.ts";
import { oneLine } from "../rules/text.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { cardFiles, freeId, problemsOfNew, takenIds } from "../store/new-cards.ts";
import { type Decision, type Writer, write } from "../write/write.ts";
import { answerOnce, NO_RIGHT, outcomeOf, writerOf } from "./take-commands.ts";
import type { Thread } from "./thread.ts";

/**
 * The card that a file under .forge/ is about, or that wrote the line. Failing that, it is the last one that changed the file.
 * Those that have landed come first, since only their code is in the diff.
 */
export async function ownerOf(
  project: Project,
  receipts: readonly Receipt[],
  { place }: Remark,
): Promise<Receipt | undefined> {
  if (!place) return undefined;
  const { path, line, commit } = place;
  const [, own, record] = /^\.forge\/(?:(?:cards|receipts)\/(.*)|\w+\/(.*)-\w+)\.ya?ml$/.exec(path) ?? [];
  if (own ?? record) return receipts.find(({ card }) => card === (own ?? record));
  const changers = receipts.filter(({ files }) => files.includes(path));
  const landed = changers.filter(({ card }) => project.state.facts.records.landed.has(card));
  const candidates = landed.length > 0 ? landed : changers;
  if (candidates.length < 2 || !line || !/^[0-9a-f]{40}$/.test(commit)) return candidates.at(-1);
  const blamed = await tryGit(project.repo, ["blame", "--porcelain", "-L", `${Number(line)},+1`, commit, "--", path]);
  const commits = await landedCommits(
    project,
    candidates.map(({ card }) => card),
  );
  return candidates.find(({ card }) => commits.get(card) === blamed.text.slice(0, 40)) ?? candidates.at(-1);
}

const remarkText = ({ place, body }: Remark) =>
  `${place && !isRecordPath(place.path) ? `${place.path}${place.line ? `:${place.line}` : ""}: ` : ""}${body.trim()}`;

async function addFollowUp(
  writer: Writer,
  thread: Thread,
  receipt: Receipt,
  remarks: readonly [Remark, ...Remark[]],
): Promise<string> {
  const source = `review:${digest([thread.request.url, receipt.card, remarks.map(({ key }) => key)], 8)}`;
  async function decide({ repo, state, plan }: Project): Promise<Decision<string>> {
    const known = plan.cards.find((card) => card.source === source);
    if (known) return { effects: [], result: known.id };
    const { clean } = await readSecrets(repo, plan.config);
    const { allow, forbid, verify, card: earlier, title } = receipt;
    const card = {
      id: freeId(`${earlier}-review`, takenIds(state)),
      title: oneLine(`Follow up: ${title}`, 200),
      goal: `${writerOf(thread, remarks[0])} has reviewed the work of ${earlier}, and requests changes.`,
      wave: waveForNewCard(state),
      acceptance: remarks.map((remark) => `This remark is dealt with. ${clean(remarkText(remark))}`),
      allow,
      forbid,
      verify,
      source,
    };
    refuseAny(problemsOfNew(state, [card]));
    return { effects: cardFiles([card]), result: card.id };
  }
  const id = await write(writer, decide, { subject: `follow up a review of ${receipt.card}` });
  return `${receipt.card} has landed on this branch, so the new card ${id} takes this up.`;
}

async function sendBack(
  writer: Writer,
  thread: Thread,
  receipt: Receipt,
  remarks: readonly [Remark, ...Remark[]],
): Promise<string> {
  const { card } = receipt;
  if ((await writer.read()).state.facts.records.landed.has(card)) return addFollowUp(writer, thread, receipt, remarks);
  const why = remarks.map(remarkText).join("\n\n");
  return answerOnce(writer, thread, remarks[0], card, { to: card, word: "revise", why });
}

/** By card, the remarks that are for it. A review's own text is for each card on whose lines its author has remarked. */
async function remarksByCard(
  project: Project,
  receipts: readonly Receipt[],
  remarks: readonly Remark[],
): Promise<Map<Receipt, Remark[]>> {
  const owners = new Map<Remark, Receipt | undefined>();
  for (const remark of remarks) owners.set(remark, await ownerOf(project, receipts, remark));
  const isFor = (receipt: Receipt, remark: Remark) =>
    remark.place
      ? owners.get(remark) === receipt
      : receipts.length === 1 ||
        remarks.some((other) => other.author.id === remark.author.id && owners.get(other) === receipt);
  return new Map(receipts.map((receipt) => [receipt, remarks.filter((remark) => isFor(receipt, remark))]));
}

const replyTo = (remarks: readonly Remark[], asked: string) => ({
  keys: remarks.map(({ key }) => key),
  author: unique(remarks.map(({ author }) => author.name)).join(", "),
  asked,
});

/** `receipts` are those of the pull request's cards. All the remarks on one card go to its engineer together. */
export async function takeReviews(writer: Writer, thread: Thread, receipts: readonly Receipt[]): Promise<Reply[]> {
  const allowed: Remark[] = [];
  for (const remark of thread.remarks) if (await thread.mayWrite(remark.author)) allowed.push(remark);
  const replies: Reply[] = [];
  for (const [receipt, [first, ...rest]] of await remarksByCard(await writer.read(), receipts, allowed)) {
    if (!first) continue;
    const outcome = await outcomeOf(() => sendBack(writer, thread, receipt, [first, ...rest]));
    replies.push({ ...replyTo([first, ...rest], `the review of ${receipt.card}`), ...outcome });
  }
  const taken = new Set(replies.flatMap(({ keys }) => keys));
  const refusals = thread.remarks
    .filter(({ key }) => !taken.has(key))
    .map((remark) => ({
      ...replyTo([remark], remarkText(remark)),
      ok: false,
      text: allowed.includes(remark)
        ? "It is on no card's lines. Remark on a line that a card has changed, or write a new card."
        : NO_RIGHT.join(" "),
    }));
  return [...replies, ...refusals];
}
