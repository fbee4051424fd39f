// A review that requests changes sends a card back, or gives a landed one a follow-up.
import { tryGit } from "../git/git.ts";
import { landedCommits } from "../landing/changes.ts";
import type { Reply } from "../messages/replies.ts";
import { waveForNewCard } from "../planner/one-card.ts";
import type { Project } from "../project/project.ts";
import type { Remark } from "../rules/hosts/host.ts";
import { groupBy, unique } from "../rules/lists.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { refuse, refuseAny } from "../rules/refusal.ts";
import type { Receipt } from "../rules/state/facts.ts";
import { oneLine } from "../rules/text.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { cardFiles, freeId, problemsOfNew, takenIds } from "../store/new-cards.ts";
import { type Decision, type Writer, write } from "../write/write.ts";
import { answerOnce, NO_RIGHT, nameOf, outcomeOf } from "./take-commands.ts";
import type { Thread } from "./thread.ts";

/** The card that wrote the line. Failing that, it is the last one that changed the file, or the one that the file describes. */
export async function ownerOf(
  project: Project,
  receipts: readonly Receipt[],
  { place }: Remark,
): Promise<Receipt | undefined> {
  if (!place) return undefined;
  const { path, line, commit } = place;
  const candidates = receipts.filter(
    ({ card, files }) => files.includes(path) || project.state.cards.get(card)?.card.file === path,
  );
  if (candidates.length < 2 || !line || !/^[0-9a-f]{40}$/.test(commit)) return candidates.at(-1);
  const blamed = await tryGit(project.repo, ["blame", "--porcelain", "-L", `${Number(line)},+1`, commit, "--", path]);
  const commits = await landedCommits(
    project,
    candidates.map(({ card }) => card),
  );
  return candidates.find(({ card }) => commits.get(card) === blamed.text.slice(0, 40)) ?? candidates.at(-1);
}

const remarkText = ({ place, body }: Remark) =>
  `${place ? `${place.path}${place.line ? `:${place.line}` : ""}: ` : ""}${body.trim()}`;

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
      goal: `${nameOf(thread, remarks[0])} has reviewed the work of ${earlier}, and requests changes.`,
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

/** `receipts` are those of the pull request's cards. One reviewer's remarks on one card go to its engineer together. */
export async function takeReviews(writer: Writer, thread: Thread, receipts: readonly Receipt[]): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const [author, remarks] of groupBy(thread.remarks, (remark) => remark.author.name)) {
    const project = await writer.read();
    const isAllowed = remarks[0] !== undefined && (await thread.mayWrite(remarks[0].author));
    const owners = new Map<Remark, Receipt | undefined>();
    for (const remark of isAllowed ? remarks : []) owners.set(remark, await ownerOf(project, receipts, remark));
    // A review's own text is for each card that it is about.
    const named = unique(owners.values()).filter((owner) => owner !== undefined);
    const cards = named.length === 0 && receipts.length === 1 && isAllowed ? receipts : named;
    const isFor = (receipt: Receipt, remark: Remark) => !remark.place || owners.get(remark) === receipt;
    const reply = (some: readonly Remark[], asked: string) => ({ keys: some.map(({ key }) => key), author, asked });

    for (const receipt of cards) {
      const [first, ...rest] = remarks.filter((remark) => isFor(receipt, remark));
      if (!first) continue;
      const outcome = await outcomeOf(() => sendBack(writer, thread, receipt, [first, ...rest]));
      replies.push({ ...reply([first, ...rest], `the review of ${receipt.card}`), ...outcome });
    }
    const unowned = remarks.filter((remark) => !cards.some((receipt) => isFor(receipt, remark)));
    if (unowned.length === 0) continue;
    const outcome = await outcomeOf(async () =>
      isAllowed
        ? refuse("It is on no card's lines.", "Remark on a line that a card has changed, or write a new card.")
        : refuse(...NO_RIGHT),
    );
    replies.push({ ...reply(unowned, oneLine(unowned.map(remarkText).join("; "), 120)), ...outcome });
  }
  return replies;
}
