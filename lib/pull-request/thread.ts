// A pull request's comments: which are forge's own, and which are still to be taken.

import { commandLines } from "../rules/hosts/commands.ts";
import type { Author, Comment, Host, PullRequest, Remark } from "../rules/hosts/host.ts";
import { isForges, repliedIn, type Shown, shownIn } from "../rules/hosts/marks.ts";

export interface Thread {
  host: Host;
  request: PullRequest;
  /** The comment that holds the queue. */
  queue?: Comment;
  shown?: Shown;
  /** The comments with commands, and the remarks of reviews, that have had no reply. */
  commands: (Comment & { key: string })[];
  remarks: Remark[];
  mayWrite(author: Author): Promise<boolean>;
}

export async function readThread(host: Host, request: PullRequest): Promise<Thread> {
  const rights = new Map<number, boolean>();
  async function mayWrite(author: Author): Promise<boolean> {
    if (!rights.has(author.id)) rights.set(author.id, await host.mayWrite(author));
    return rights.get(author.id) === true;
  }

  const comments = await host.comments(request);
  // Anybody can type forge's marks, so they count only from an account that could have run it.
  const own: Comment[] = [];
  for (const comment of comments.filter(({ body }) => isForges(body)))
    if (comment.author.isApp || (await mayWrite(comment.author))) own.push(comment);

  const replied = new Set(own.flatMap(({ body }) => repliedIn(body)));
  const queue = own.find(({ body }) => shownIn(body));
  const commands = comments
    .map((comment) => ({ ...comment, key: `comment-${comment.id}` }))
    .filter(({ key, body }) => !replied.has(key) && commandLines(body).length > 0);
  const remarks = (request.state === "open" ? await host.remarks(request) : []).filter(({ key }) => !replied.has(key));
  return { host, request, queue, shown: queue && shownIn(queue.body), commands, remarks, mayWrite };
}
