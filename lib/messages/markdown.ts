// Markdown in which people's and agents' text stays text, on GitHub and GitLab alike.
import { oneLine } from "../rules/text.ts";
import { blocks, lines } from "./layout.ts";

/** GitHub takes 65,536 characters in a description or a comment, and GitLab takes more. */
export const BODY_LIMIT = 64_000;

const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

const escaped = (typed: string) => typed.replace(/[<>&]/g, (character) => ENTITIES[character] ?? "");

/** Hosts find mentions, references and links after they have rendered, where a backslash is gone. An invisible word joiner breaks those. */
export const inert = (typed: string): string =>
  typed.replace(/[@#!%~&$](?=[\w"])|<(?=!--)|:(?=\/\/|[a-z_+-]+:)|\bwww(?=\.)|\bGH(?=-\d)|\/(?=forge\b)/gi, "$&\u2060");

/** One line that stays text. */
export const text = (typed: string, max = 600): string =>
  escaped(inert(oneLine(typed, max)).replace(/[\\`*_[\]|~$#{}]|^[-+=/]|(?<=^\d+)[.)]/g, "\\$&"));

/** The same inside an HTML tag, where a backslash would show. */
export const html = (typed: string, max: number): string =>
  escaped(inert(oneLine(typed, max))).replace(/[*_`[|]/g, (character) => `&#x${character.charCodeAt(0).toString(16)};`);

/** GitLab closes an issue that is named even in code, so such a text is not given as code. */
export const code = (typed: string): string =>
  /`|#\d|<!--|\/issues\/\d/.test(typed) ? text(typed) : `\`${oneLine(typed, 4000)}\``;

export const list = (heading: string, items: readonly string[]): string | false =>
  items.length > 0 && blocks(heading, lines(items.map((item) => `- ${item}`)));

/**
 * Joins the items in at most `room` characters. Each item is a list of its forms, the longest first. All get their shortest
 * form before the first ones get their longest, and those that still do not fit are counted.
 */
export function fitted(items: readonly (readonly string[])[], room: number, separator: string): string {
  const more = (left: number) => `\n\n… and ${left} more. \`forge board\` shows all.`;
  let free = room - more(items.length).length;
  const shown: string[] = [];
  for (const forms of items) {
    const shortest = forms.at(-1) ?? "";
    if (shortest.length + separator.length > free) break;
    free -= shortest.length + separator.length;
    shown.push(shortest);
  }
  const grown = shown.map((shortest, index) => {
    const longest = items[index]?.[0] ?? "";
    if (longest.length - shortest.length > free) return shortest;
    free -= longest.length - shortest.length;
    return longest;
  });
  return grown.join(separator) + (shown.length < items.length ? more(items.length - shown.length) : "");
}
