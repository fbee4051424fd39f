// What forge notes in a pull request, in HTML comments that no reader sees. The host is where this has to be kept,
// because a job's machine is gone by the next job.

const [START, END] = ["<!-- forge:start -->", "<!-- forge:end -->"];

export const isForges = (body: string): boolean => body.startsWith("<!-- forge:");

/** The description with forge's part replaced. `write` is told how many characters the person's own text takes. */
export function withOwnPart(body: string, write: (taken: number) => string): string {
  const end = body.lastIndexOf(END);
  const start = end < 0 ? -1 : body.lastIndexOf(START, end);
  const [before, after] =
    start < 0 ? [body && `${body}\n\n`, ""] : [body.slice(0, start), body.slice(end + END.length)];
  return `${before}${START}\n\n${write(before.length + after.length)}\n\n${END}${after}`;
}

/** What the queue's comment has shown. */
export interface Shown {
  /** One for each card and wait that could be answered. */
  stamps: string[];
  /** The keys of commands that are still to be taken, and that were written against something older. */
  outdated: string[];
}

export const queueMark = ({ stamps, outdated }: Shown): string =>
  `<!-- forge:queue ${stamps.join()} ${outdated.join()} -->`;

export function shownIn(body: string): Shown | undefined {
  const [mark, stamps = "", outdated = ""] = /^<!-- forge:queue (\S*) (\S*) -->/.exec(body) ?? [];
  return mark ? { stamps: stamps.split(","), outdated: outdated.split(",") } : undefined;
}

export const replyMark = (keys: readonly string[]): string => `<!-- forge:reply ${keys.join()} -->`;

/** The keys of the comments and remarks that this comment replies to. */
export const repliedIn = (body: string): string[] => /^<!-- forge:reply (\S*) -->/.exec(body)?.[1]?.split(",") ?? [];
