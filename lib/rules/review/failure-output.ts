// Finding the real error in a command's output. It is usually near the first complaint, and the summary is at the end.
import { anyEcosystem } from "../../ecosystems/all.ts";
import { count } from "../amounts.ts";
import type { Check } from "../generated/formats.ts";
import { unique } from "../lists.ts";
import { oneLine, plain } from "../text.ts";

/** How compilers, linters and test runners begin to describe what went wrong. */
const DESCRIPTION = /^\W*(error|fatal|panic|traceback|not ok)\b|(Error|Exception)( \[\w+\])?:|\berror:/i;
/** A line that may only announce a failure, as in a list of tests. */
const ANNOUNCEMENT =
  /\b(error|fail(ed|ure|ures)?|fatal|panic(ked)?|exception|traceback|not ok|cannot|undefined:)(?![\w./-])|\w(Error|Exception)\b|^\s*(✗|✘|×|✕|✖|● |E {2,})/i;

/** Lines that hold such a word and report no failure: a passing test's name, or a count of zero. */
const HARMLESS =
  /^\s*(✓|✔|√|ok\b|PASS\b|--- PASS|=== RUN|>|\$ |std(out|err) \|)|(\.\.\. ok|PASSED.*)$|(?<!\d)0 (errors?|fail)/;

/** In a summary, a linter's warnings and the bookkeeping of a TAP report would crowd out the error. */
const IS_ASIDE = /^ +(\d+:\d+ +warning|---$|(duration_ms|type|failureType): )/;

const LONGEST_LINE = 400;

const linesOf = (output: string) =>
  plain(output.replace(/\r\n?/g, "\n"))
    .trim()
    .split("\n")
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line.trimEnd()));

const describes = (line: string) => DESCRIPTION.test(line) || anyEcosystem("errorLine", line);

const firstAnnouncement = (lines: readonly string[]) =>
  lines.findIndex((line) => ANNOUNCEMENT.test(line) && !HARMLESS.test(line));

function firstErrorAt(lines: readonly string[]): number {
  let at = lines.findIndex((line) => describes(line) && !HARMLESS.test(line));
  if (at < 0) return firstAnnouncement(lines);
  // Some runners print a test's messages above its verdict, each indented and with its place.
  while (/^ +\S+\.\w+:\d+: /.test(lines[at - 1] ?? "")) at -= 1;
  return at;
}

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
    ...fitting(lines, Math.max(firstAnnouncement(lines), 0), 1, room * 0.1),
    ...fitting(lines, error, 1, room * 0.45),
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
  // A linter may name the file once, above its findings.
  const file = /^ +\d+:\d+ /.test(lines[error] ?? "") ? lines.slice(0, error).findLast((line) => /^\S/.test(line)) : "";
  const telling = [
    file,
    ...lines.slice(error, error + 12).filter((line) => !HARMLESS.test(line) && !IS_ASIDE.test(line)),
  ];
  if (error >= 0) return oneLine(telling.join(" "), room);
  const all = oneLine(lines.join(" "), Number.POSITIVE_INFINITY);
  return all.length <= room ? all : `${all.slice(0, room / 2)} … ${all.slice(-room / 2)}`;
}

/** In records the path starts at the checkout, since the whole path is one machine's. */
export const OUTPUT_FOLDER = ".git/forge/logs/output";

export const wholeOutputNote = (file: string): string => `[forge: The whole output is in ${OUTPUT_FOLDER}/${file}]`;

export const failureText = ({ command, output }: Check): string =>
  `${command} failed:\n${failureExcerpt(output, 6000)}`;
