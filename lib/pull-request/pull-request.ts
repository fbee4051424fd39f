// forge pr. Every step can be repeated: records come first, then the push, and last what is said on the host.

import { readQueue } from "../actions/queue.ts";
import { baseOf } from "../git/repo.ts";
import { descriptionMarkdown, titleOf } from "../messages/description.ts";
import { BODY_LIMIT } from "../messages/markdown.ts";
import { queueComment } from "../messages/queue-markdown.ts";
import { type Reply, replyComments } from "../messages/replies.ts";
import { unpushedLines } from "../messages/unpushed.ts";
import { type Project, remoteOf } from "../project/project.ts";
import { readNight, readReceipts } from "../project/runs.ts";
import { commandLines } from "../rules/hosts/commands.ts";
import type { Host, PullRequest } from "../rules/hosts/host.ts";
import { queueMark, type Shown, withOwnPart } from "../rules/hosts/marks.ts";
import { matchesAny } from "../rules/plan/scope.ts";
import { answerableItems, itemFor } from "../rules/queue/answer.ts";
import { allStamps, stampOf } from "../rules/queue/stamps.ts";
import { refuse } from "../rules/refusal.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { publishBranches } from "../store/publish.ts";
import { newNightBranch } from "../write/base.ts";
import { type Writer, writeEffects } from "../write/write.ts";
import { fetchBranches, lastMergedNight, pushBranch, pushCardWork, switchToNight, takeInPushed } from "./branch.ts";
import { readContents } from "./contents.ts";
import { takeCommands } from "./take-commands.ts";
import { ownerOf, takeReviews } from "./take-reviews.ts";
import { readThread, type Thread } from "./thread.ts";

export interface Published {
  did: "opened" | "updated" | "nothing";
  request?: PullRequest;
  replies: Reply[];
}

const NOTHING: Published = { did: "nothing", replies: [] };

/** What is shown from now on. A command that still waits must not come to look like an answer to that. */
async function nextShown(project: Project, thread: Thread, cards: readonly string[]): Promise<Shown> {
  const { state } = project;
  const { shown, commands, remarks } = thread;
  const isNew = (to = "", word = "") => {
    const stamp = stampOf(state, to, itemFor(state, { to, word }));
    return stamp !== undefined && shown?.stamps.includes(stamp) === false;
  };
  const isOld = (key: string) => shown?.outdated.includes(key);
  const outdated = commands
    .filter(({ key, body }) => isOld(key) || commandLines(body).some((line) => isNew(...line.split(/\s+/).slice(2, 4))))
    .map(({ key }) => key);
  const receipts = remarks.length > 0 ? await readReceipts(project, cards) : [];
  for (const remark of remarks)
    if (isOld(remark.key) || isNew((await ownerOf(project, receipts, remark))?.card)) outdated.push(remark.key);
  return { stamps: allStamps(state, answerableItems(state)), outdated };
}

async function takeAnswers(writer: Writer, thread: Thread, target: string): Promise<Reply[]> {
  const project = await writer.read();
  const receipts = await readReceipts(project, (await readContents(project, target)).cards);
  return [...(await takeCommands(writer, thread)), ...(await takeReviews(writer, thread, receipts))];
}

const isSame = (a: string, b: string) => a.replaceAll("\r", "").trim() === b.replaceAll("\r", "").trim();

/** The newest pull request of the branch, unless that has been merged. */
async function requestToUpdate(host: Host, branch: string): Promise<PullRequest | undefined> {
  const all = await host.requests(branch);
  const request = all.find(({ state }) => state === "open") ?? all[0];
  if (request?.state === "closed")
    refuse(
      `${request.url} was closed without being merged.`,
      `Reopen it, or go on with a new one: git switch -c ${branch.replace(/[^\w/.-]/g, "-")}-2 && forge pr`,
    );
  return request?.state === "open" ? request : undefined;
}

export async function publish(writer: Writer, host: Host, { sync }: { sync: boolean }): Promise<Published> {
  const { repo, say } = writer;
  const { plan } = await writer.read();
  const remote = remoteOf(plan);
  const defaultBranch = await host.defaultBranch();
  await fetchBranches(repo, remote);
  const published = [...(await publishBranches(repo, plan.config.publish)), defaultBranch];
  const isOnPublished = () => matchesAny(baseOf(repo), published);
  if (sync && isOnPublished()) await switchToNight(repo, host, remote, say);
  await writeEffects(writer, [], { subject: "record the night" });

  const branch = baseOf(repo);
  if (isOnPublished()) {
    if ((await readContents(await writer.read(), `${remote}/${branch}`)).isEmpty) return NOTHING;
    refuse(`A ${host.noun} needs a branch other than ${branch}.`, `git switch -c ${newNightBranch()} && forge pr`);
  }

  const known = await requestToUpdate(host, branch);
  const target = known?.target ?? defaultBranch;
  if (sync) await takeInPushed(repo, remote, branch);
  // A person may answer and merge in one go.
  const asked = sync ? (known ?? (await lastMergedNight(host))) : undefined;
  const replies = asked ? await takeAnswers(writer, await readThread(host, asked), `${remote}/${target}`) : [];

  const project = await writer.read();
  const { runs, cards, isEmpty } = await readContents(project, `${remote}/${target}`);
  const { clean } = await readSecrets(repo, plan.config);
  const lacking = await pushCardWork(project, cards, (line) => say(clean(line)));
  if (known || !isEmpty) await pushBranch(repo, remote, branch);
  if (asked) for (const reply of replyComments(replies)) await host.comment(asked, clean(reply));
  if (isEmpty && !known) return { ...NOTHING, replies };

  const queue = await readQueue(project);
  const unpushed = unpushedLines(lacking, known?.body ?? "");
  const night = { ...(await readNight(project, runs, cards)), unpushed };
  const body = withOwnPart(known?.body ?? "", (taken) =>
    clean(descriptionMarkdown(night, queue, BODY_LIMIT - taken, host.kind)),
  );
  const request = known ?? (await host.open({ branch, target, title: clean(titleOf(night)), body }));
  if (known && !isSame(known.body, body)) await host.describe(request, body);

  const thread = await readThread(host, request);
  const mark = queueMark(await nextShown(project, thread, cards));
  const comment = `${mark}\n\n${clean(queueComment(queue, BODY_LIMIT - mark.length))}`;
  if (!isSame(thread.queue?.body ?? "", comment)) await host.comment(request, comment, thread.queue);
  return { did: known ? "updated" : "opened", request, replies };
}
