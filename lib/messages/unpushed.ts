// What a pull request says of a card's work that is not on the host.

import { code, text } from "./markdown.ts";

export interface Unpushed {
  card: string;
  /** The commit that holds the work. */
  work: string;
  /** Only the machine that has the work has tried to push it, and knows why that failed. */
  why?: string;
}

/** A line for each card. On another machine, the line stays as it is in the `earlier` description. */
export function unpushedLines(all: readonly Unpushed[], earlier: string): string[] {
  const earlierLines = earlier.split(/\r?\n/);
  return all.flatMap(({ card, work, why }) => {
    const start = `${code(card)}: its work (${code(work.slice(0, 7))}) could not be pushed`;
    if (why !== undefined) return `${start}, so another machine has to do it again. The reason: ${text(why)}`;
    return earlierLines.find((line) => line.startsWith(`- ${start}`))?.slice("- ".length) ?? [];
  });
}
