// Buttons that act, and the note that goes with them.
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Action, Outcome, Subject } from "../data.ts";
import { canAct, perform } from "./source.ts";

/** Shows what came of an action. That outlives the entry, which is often gone by then. */
export const Announce = createContext<(outcome: Outcome) => void>(() => {});

/** By subject, so that a half-typed note survives an update and a look at another page. */
const notes = new Map<string, string>();

export function useActing(subject: Subject) {
  const announce = useContext(Announce);
  const [, setTyped] = useState("");
  const [busyWith, setBusyWith] = useState<string>();
  const note = notes.get(subject.id) ?? "";

  function setNote(text: string) {
    notes.set(subject.id, text);
    setTyped(text);
  }

  async function run(action: Action) {
    if (busyWith) return;
    if (action.note === "required" && note.trim() === "")
      return announce({ ok: false, text: `${action.label} needs a note that says what to change.` });
    setBusyWith(action.args.join());
    const outcome = await perform(subject, action, action.note ? note : "");
    setBusyWith(undefined);
    if (outcome.ok && action.note) setNote("");
    announce(outcome);
  }

  const button = (action: Action, isMain = false) =>
    canAct && (
      <button
        key={action.args.join()}
        type="button"
        class={isMain ? "main" : undefined}
        aria-disabled={busyWith !== undefined}
        aria-label={`${action.label}: forge ${action.args.join(" ")}`}
        onClick={() => run(action)}
      >
        {busyWith === action.args.join() ? "Working…" : action.label}
      </button>
    );

  const noteField = (actions: readonly (Action | undefined)[]) =>
    canAct &&
    actions.some((action) => action?.note) && (
      <textarea
        rows={note.includes("\n") ? 4 : 1}
        placeholder="A note to go with your answer"
        aria-label={`A note on ${subject.id}`}
        value={note}
        onInput={({ currentTarget }) => setNote(currentTarget.value)}
      />
    );

  return { button, noteField };
}
