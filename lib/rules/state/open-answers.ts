// Telling the answers that people wrote by hand, and that forge has yet to check and carry out, from all the others.
import type { Answer, Facts } from "./facts.ts";

/** forge names its record after what it answers, with eight hex digits, and says who answered. */
function isForgesOwn({ id, to, by }: Answer): boolean {
  return by !== undefined && /^-[0-9a-f]{8}$/.test(id.slice(to.length)) && id.startsWith(to.replaceAll(".", "-"));
}

/** A file that a later record follows is history. So is one whose card has landed since. */
export function openFileAnswers({ plan, records, passed }: Facts): Answer[] {
  const all = [...records.answers, ...plan.answers];
  const byHand = [
    ...new Map(all.filter((answer) => !isForgesOwn(answer)).map((answer) => [answer.id, answer])).values(),
  ];
  if (byHand.length === 0) return [];
  const later = [...all, ...records.parks, ...records.retries, ...records.reverted, ...records.unsigned, ...passed];
  // A file that follows itself, or a record that follows it, has taken the name of an earlier record.
  const isFollowed = ({ id, follows }: Answer) =>
    later.some((record) => record.id !== id && record.follows.includes(id) && !follows.includes(record.id));
  const isSettled = (id: string) => records.landed.has(id) && !records.unsigned.some(({ card }) => card === id);
  return byHand.filter((answer) => !isSettled(answer.to) && !isFollowed(answer));
}
