// What forge says to the comments and reviews that it has taken.
import { replyMark } from "../rules/hosts/marks.ts";
import { groupBy, unique } from "../rules/lists.ts";
import { blocks, mark } from "./layout.ts";
import { BODY_LIMIT, fitted, text } from "./markdown.ts";

export interface Reply {
  /** The comments or remarks that it replies to. */
  keys: string[];
  author: string;
  asked: string;
  ok: boolean;
  text: string;
}

/** Hosts limit how many comments an account may write in a minute, so replies share one. */
const PER_COMMENT = 40;

/** All the replies to one comment stay together, because the first one marks it as taken. */
export function replyComments(replies: readonly Reply[]): string[] {
  const sources = unique(replies.map(({ keys }) => keys[0]));
  const parts = groupBy(replies, ({ keys }) => Math.floor(sources.indexOf(keys[0]) / PER_COMMENT));
  return [...parts.values()].map((part) => {
    const hidden = replyMark(unique(part.flatMap(({ keys }) => keys)));
    const rows = part.map((one) => [
      `- ${mark(one.ok)} ${text(one.author)}, _${text(one.asked, 160)}_: ${text(one.text)}`,
    ]);
    return blocks(hidden, fitted(rows, BODY_LIMIT - hidden.length, "\n"));
  });
}
