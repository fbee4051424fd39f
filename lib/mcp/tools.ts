// What an agent can do through MCP. No tool speaks for a person: none answers, merges, lands or publishes.
import { outputs } from "../rules/generated/outputs.ts";

type Schema = Record<string, unknown>;

export interface Tool {
  description: string;
  readOnly: boolean;
  input: Schema;
  output: Schema;
  /** The input that is the command's positional argument. The others are its flags. */
  positional?: string;
}

const string = (description?: string) => ({ type: "string", description });
const strings = (description?: string) => ({ type: "array", items: { type: "string" }, description });
const input = (properties: Schema, ...required: string[]) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const id = string("The card's id");

export const TOOLS: Record<string, Tool> = {
  next: {
    description: "List the cards that can start, the first to start first.",
    readOnly: true,
    input: input({ limit: { type: "integer", minimum: 1 } }),
    output: outputs.next,
  },
  show: {
    description: "Show a card, why it is in its state, and its evidence.",
    readOnly: true,
    positional: "id",
    input: input({ id }, "id"),
    output: outputs.show,
  },
  queue: {
    description: "List what needs a person. The commands are for them, and not for you.",
    readOnly: true,
    input: input({}),
    output: outputs.queue,
  },
  add: {
    description: "Write a card. Without acceptance, allow and verify it is a draft.",
    readOnly: false,
    positional: "title",
    input: input(
      {
        title: string("One line; it becomes the commit's subject"),
        goal: string("Why the work is wanted"),
        acceptance: strings("What must be true afterwards"),
        allow: strings("The paths or globs that it may change"),
        verify: strings("Commands that fail until it is done"),
        needs: strings("The ids of the cards that it builds on"),
        wave: { type: "integer", minimum: 1 },
        draft: { type: "boolean" },
      },
      "title",
    ),
    output: outputs.add,
  },
  start: {
    description: "Take a card. Make the change in the folder that this returns, leave it uncommitted, and call finish.",
    readOnly: false,
    positional: "id",
    input: input(
      {
        id,
        here: { type: "boolean", description: "Work in the person's checkout; finish then commits to their branch" },
      },
      "id",
    ),
    output: outputs.start,
  },
  finish: {
    description:
      "Have your work on a card checked and reviewed. If it does not pass, put that right and call this again.",
    readOnly: false,
    positional: "id",
    input: input({ id }, "id"),
    output: outputs.finish,
  },
};

/** Each value stays one word, whatever it holds. */
export function argumentsFor(name: string, { positional }: Tool, given: Record<string, unknown>): string[] {
  const flags = Object.entries(given)
    .filter(([key, value]) => key !== positional && value !== false)
    .flatMap(([key, value]) => (value === true ? `--${key}` : [value].flat().map((one) => `--${key}=${one}`)));
  return [name, "--json", ...flags, ...(positional ? ["--", String(given[positional])] : [])];
}
