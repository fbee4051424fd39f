import type { Config } from "../rules/generated/formats.ts";
import type { Card } from "../rules/state/facts.ts";
import { oneLine } from "../rules/text.ts";

/** Text for a commit's message that cannot pass for the trailer which marks a card's work. */
export const withoutTrailer = (text: string): string => text.replaceAll("Forge-Card:", "Forge-Card");

/** The subject and the trailer. */
export function messageFor(
  { commit_message }: Config,
  { id, title, goal = title, wave }: Card,
  prefix = "",
): [string, string] {
  const values: Record<string, string> = { id, title, goal: oneLine(goal, 1000), wave: String(wave ?? "") };
  const text = commit_message.replace(/\{(\w+)\}/g, (typed, name) =>
    Object.hasOwn(values, name) ? (values[name] ?? "") : typed,
  );
  return [`${prefix}${withoutTrailer(text)}`, `Forge-Card: ${id}`];
}

/** `hooked` is the message as the project's hooks have left it. They cannot take the trailer away. */
export function wholeMessage(config: Config, card: Card, hooked?: string): string {
  const [subject, trailer] = messageFor(config, card);
  return hooked?.split("\n").includes(trailer) ? hooked : `${hooked || subject}\n\n${trailer}`;
}
