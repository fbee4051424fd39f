// The form that a person finds in the morning.
import type { Option, ParkFile } from "../generated/formats.ts";
import { CAUSES, type Cause, type Station } from "../sets.ts";
import { oneLine } from "../text.ts";

type Choice = Omit<Option, "id">;
export type ParkForm = Pick<
  ParkFile,
  "card" | "station" | "cause" | "reason" | "route" | "options" | "recommended" | "rounds" | "question" | "output"
>;

const redo = (text = "Start again from a clean slate, with the lessons so far."): Choice => ({ answer: "redo", text });
const unblock = (text = "Go on from the saved work, with fresh rounds."): Choice => ({ answer: "unblock", text });
const abandon: Choice = { answer: "abandon", text: "Drop the card, so that its wave can land without it." };

function readyChoices(cause: Cause): Choice[] {
  switch (cause) {
    case "checks":
    case "review":
    case "recurring-finding":
    case "escalated":
    case "blocked":
    case "card-budget":
    case "integration":
      return [unblock(), redo(), abandon];
    case "scope":
    case "neighbour":
      return [redo("Start again, and stay inside the card's paths."), unblock(), abandon];
    case "secret":
      return [
        unblock(
          "Go on from the saved work, from which the secret has been removed. If it is a made-up fixture, list its path under allow_secrets first.",
        ),
        redo(),
        abandon,
      ];
    case "question":
      return [unblock("Go on, and take the most conventional answer to the question."), redo(), abandon];
    case "environment":
    case "malformed":
    case "bad-evidence":
      return [unblock("The machinery is in order again: go on from the saved work."), redo(), abandon];
    case "no-change":
    case "forked":
    case "silent":
      return [redo(), abandon];
    case "reverted":
      return [abandon, redo("Do the card anew. The reverted commit is not used.")];
    default:
      throw new Error(`Unhandled cause: ${cause satisfies never}`);
  }
}

export interface ParkFacts {
  cause: Cause;
  reason: string;
  station?: Station;
  /** The manager's options. Ready ones fill them up to at least two. */
  choices?: Choice[];
  question?: ParkFile["question"];
  /** What a failing check printed, if it was no part of a round. */
  output?: string;
}

export function parkForm(
  card: string,
  { cause, reason, station, choices = [], question, output }: ParkFacts,
  rounds: ParkFile["rounds"] = [],
): ParkForm {
  const ready = readyChoices(cause).filter(({ answer }) => !choices.some((choice) => choice.answer === answer));
  const offered = (choices.length >= 2 ? choices : [...choices, ...ready]).slice(0, 3);
  const options = offered.map(({ answer, text }, index) => ({
    id: "ABC".charAt(index),
    answer,
    text: oneLine(text, 600),
  }));
  return {
    card,
    station: station ?? CAUSES[cause],
    cause,
    reason: oneLine(reason, 400) || cause,
    route: optionCommand({ card, cause }, options[0] ?? { ...abandon, id: "A" }),
    options,
    recommended: "A",
    rounds,
    ...(question && { question }),
    ...(output && { output }),
  };
}

export function optionCommand({ card, cause }: Pick<ParkForm, "card" | "cause">, option: Option): string {
  const letter = option.answer === "abandon" ? "" : ` --option ${option.id}`;
  return `forge answer ${card} ${option.answer}${letter}${cause === "silent" ? " --end-agent" : ""}`;
}
