// Carrying out the answers in comments.
import { answer } from "../actions/answer.ts";
import { answeredText } from "../messages/answer.ts";
import type { Reply } from "../messages/replies.ts";
import { type Commanded, commandLines, parseCommand } from "../rules/hosts/commands.ts";
import type { Comment } from "../rules/hosts/host.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import { readSecrets } from "../secrets/secrets.ts";
import type { Writer } from "../write/write.ts";
import type { Thread } from "./thread.ts";

/** Who wrote something, and when. `key` is unique in the pull request. */
export type Source = Pick<Comment, "author" | "at"> & { key: string };

export const writerOf = ({ host }: Thread, { author }: Source): string => `${author.name} on ${host.kind}`;

export const NO_RIGHT = ["Only somebody who can write to this repository can answer.", "Ask one of them."] as const;

/** A refusal is the reply. Any other trouble ends the command before it replies, so that the next one tries again. */
export async function outcomeOf(work: () => Promise<string>): Promise<Pick<Reply, "ok" | "text">> {
  try {
    return { ok: true, text: await work() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ok: false, text: error.problems.map(({ problem, cure }) => `${problem} ${cure}`).join(" ") };
  }
}

/** The answer's record is named after its source, so one that was carried out before a crash is not carried out again. */
export async function answerOnce(
  writer: Writer,
  thread: Thread,
  source: Source,
  part: string,
  given: Commanded,
): Promise<string> {
  const { shown, request } = thread;
  const code = digest([request.url, source.key, part], 8);
  const { state, plan } = await writer.read();
  const isDone = [...state.facts.records.answers, ...plan.answers].some(({ id }) => id.endsWith(`-${code}`));
  if (isDone) return "It has been recorded.";
  const why = given.why && (await readSecrets(writer.repo, plan.config)).clean(given.why);
  const written = { at: source.at, against: shown?.outdated.includes(source.key) ? [] : shown?.stamps };
  const answered = await answer(writer, { ...given, why, code, written, by: writerOf(thread, source), via: "comment" });
  return answeredText(answered).replace(/\nThe next run.*/, "");
}

export async function takeCommands(writer: Writer, thread: Thread): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const comment of thread.commands) {
    const isAllowed = await thread.mayWrite(comment.author);
    const lines = commandLines(comment.body).slice(0, isAllowed ? undefined : 1);
    for (const [index, line] of lines.entries()) {
      const outcome = await outcomeOf(async () =>
        isAllowed ? answerOnce(writer, thread, comment, `${index}`, parseCommand(line)) : refuse(...NO_RIGHT),
      );
      replies.push({ keys: [comment.key], author: comment.author.name, asked: line.slice(1), ...outcome });
    }
  }
  return replies;
}
