// Finding the real error in a command's output. It is usually near the first complaint, and the summary is at the end.
import { unique } from "../lists.ts";
import { count, oneLine, plain } from "../text.ts";

/** How compilers, linters and test runners begin to report a failure. */
const ERROR =
  /\b(error|fail(ed|ure|ures)?|fatal|panic(ked)?|exception|traceback|not ok|cannot|undefined:)(?![\w./-])|\w(Error|Exception)\b|^\s*(✗|✘|×|✕|✖|● |E {2,})|^\S+\.go:\d+(:\d+)?: /i;

/** Lines that hold such a word and report no failure: a passing test's name, or a count of zero. */
const HARMLESS = /^\s*(✓|✔|√|ok\b|PASS\b|--- PASS|=== RUN|>|\$ )|(\.\.\. ok|PASSED.*)$|(?<!\d)0 (errors?|fail)/;

const LONGEST_LINE = 400;

const linesOf = (output: string) =>
  plain(output.replace(/\r\n?/g, "\n"))
    .trim()
    .split("\n")
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line.trimEnd()));

const firstErrorAt = (lines: readonly string[]) => lines.findIndex((line) => ERROR.test(line) && !HARMLESS.test(line));

/** The indexes of as many lines as fit in `room` characters, going from `start` in the direction of `step`. */
function fitting(lines: readonly string[], start: number, step: 1 | -1, room: number): number[] {
  const taken: number[] = [];
  for (let at = start, left = room; lines[at] !== undefined; at += step) {
    left -= (lines[at]?.length ?? 0) + 1;
    if (left < 0 && taken.length > 0) break;
    taken.push(at);
  }
  return taken;
}

/** The output's start, its first error and its end, with their line breaks, in about `room` characters. */
export function failureExcerpt(output: string, room: number): string {
  const lines = linesOf(output);
  const error = Math.max(firstErrorAt(lines) - 2, 0);
  const whole = fitting(lines, 0, 1, room);
  if (whole.length === lines.length) return lines.join("\n");
  const kept = [
    ...fitting(lines, 0, 1, room * 0.1),
    ...fitting(lines, error, 1, room * 0.55),
    ...fitting(lines, lines.length - 1, -1, room * 0.35),
  ];
  return unique(kept)
    .sort((a, b) => a - b)
    .flatMap((at, index, all) => {
      const skipped = at - (all[index - 1] ?? -1) - 1;
      return skipped > 0 ? [`[${count(skipped, "line")} left out]`, lines[at]] : [lines[at]];
    })
    .join("\n");
}

/** For a summary in one line: the first error and what follows it, or else the output's two ends. */
export function failureLine(output: string, room = 250): string {
  const lines = linesOf(output);
  const error = firstErrorAt(lines);
  if (error >= 0) return oneLine(lines.slice(error, error + 12).join(" "), room);
  const all = oneLine(lines.join(" "), Number.POSITIVE_INFINITY);
  return all.length <= room ? all : `${all.slice(0, room / 2)} … ${all.slice(-room / 2)}`;
}

/** In records the path starts at the checkout, since the whole path is one machine's. */
export const OUTPUT_FOLDER = ".git/forge/logs/output";

export const wholeOutputNote = (file: string): string => `[forge: The whole output is in ${OUTPUT_FOLDER}/${file}]`;
