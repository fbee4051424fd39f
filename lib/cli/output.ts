// All that forge prints goes through here, so no text of a person or an agent can steer a terminal.

import { styleText } from "node:util";
import { asTyped, withCommandsAsTyped } from "../os/invocation.ts";
import { jsonWithout, plain, STEERING } from "../rules/text.ts";

const COLOURS = { "✓": "green", "✗": "red", "!": "yellow" } as const;

function write(stream: NodeJS.WriteStream, text: string): void {
  const safe = plain(text);
  const coloured = stream.isTTY && stream.hasColors();
  stream.write(
    `${coloured ? safe.replace(/(?<=^ *)[✓✗!](?= )/gm, (mark) => styleText(COLOURS[mark as keyof typeof COLOURS], mark)) : safe}\n`,
  );
}

/** Results. */
export const print = (text: string): void => write(process.stdout, asTyped(text));

/** Results that are a person's or an agent's own text. */
export const printAsIs = (text: string): void => write(process.stdout, text);

/** Progress and refusals. */
export const say = (text: string): void => write(process.stderr, asTyped(text));

export const warn = (text: string): void => say(`! ${text}`);

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonWithout(STEERING, withCommandsAsTyped(value))}\n`);
}

/** One document for `--json`, or else the text. */
export function show(json: boolean | undefined, value: unknown, text: () => string, printText = print): void {
  if (json) printJson(value);
  else printText(text());
}
