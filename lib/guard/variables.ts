// The variables of a line: what is known of their values, and which of them may not be set.

import { type Action, forbidden, unresolved } from "./actions.ts";
import { likelyOf, oneOf, type Value } from "./words.ts";

/** These make the shell itself run a program, or are what forge's own checks rely on. */
const STEERS_THE_SHELL =
  /^(FORGE_\w+|BASH_ENV|BASH_ALIASES|BASH_CMDS|BASH_FUNC_.*|PROMPT_COMMAND|PS[0-4]|ZDOTDIR|LD_PRELOAD)$/;
/** These make git or gh run a program, or point them elsewhere. */
const STEERS_GIT = new RegExp(
  [
    "^GIT_(DIR|WORK_TREE|COMMON_DIR|NAMESPACE|INDEX_FILE|EXEC_PATH|EXTERNAL_DIFF|TEMPLATE_DIR|ALLOW_PROTOCOL|MAN_VIEWER)$",
    "^GIT_(CONFIG|SSH|PROXY|TRACE|OBJECT|ALTERNATE|ATTR|REDIRECT|TEST|PROTOCOL)",
    "^((GIT|GIT_SEQUENCE|GH|SSH)_)?(PAGER|EDITOR|ASKPASS)$|^(GH_BROWSER|GH_CONFIG_DIR|MANPAGER|LESSOPEN|VISUAL)$",
  ].join("|"),
);
/** These choose git's config, or its very program. Most lines that set them mean some other program. */
const REDIRECTS_GIT = /^(HOME|XDG_CONFIG_HOME|PATH)$/;

/** bash evaluates an array subscript, even one that came in as quoted text. */
export const hidesSubscript = (text: string): boolean => /\w\[[^\]]*(\$\(|`)/.test(text.slice(0, 2000));

export const SUBSCRIPT = "A command inside an array subscript";

export interface Assigned {
  name: string;
  value: Value;
  /** It holds for one command, and not for the rest of the shell's life. */
  isForOneCommand?: boolean;
}

const bareName = (name: string) => name.replace(/[[+].*/s, "");

function isHarmless({ name, value }: Assigned): boolean {
  return name.endsWith("PAGER") && /^(cat)?$/.test(value.exact ?? "?");
}

const refusal = (name: string) =>
  forbidden(
    `${name} can change what git, the shell or forge does`,
    `Leave ${name} as it is, as in \`git --no-pager status\`.`,
  );

/** What is wrong with the assignment, whatever else the line does. */
export function variableActions(assigned: Assigned): Action[] {
  if (hidesSubscript(assigned.name) || hidesSubscript(assigned.value.exact ?? "")) return [unresolved(SUBSCRIPT)];
  const name = bareName(assigned.name);
  const outlasts = !assigned.isForOneCommand && STEERS_GIT.test(name) && !isHarmless(assigned);
  return STEERS_THE_SHELL.test(name) || outlasts ? [refusal(name)] : [];
}

/** What is wrong with it if git or gh runs while it holds. */
export function actionsUnderGit(assigned: Assigned): Action[] {
  const name = bareName(assigned.name);
  return (STEERS_GIT.test(name) || REDIRECTS_GIT.test(name)) && !isHarmless(assigned) ? [refusal(name)] : [];
}

/** A value is exact only if the line sets it in one place, and has surely passed that place. Otherwise it is likely. */
export class Variables {
  readonly #values = new Map<string, Value>();
  /** The names in the order that they were set, so that those of a branch can be found again. */
  readonly #trail: { name: string; before: Value | undefined }[] = [];
  readonly #places = new Map<string, unknown>();
  readonly #changing: Set<string>;
  /** The variables that were set before this place in the trail may have another value by now, or none. */
  #sureFrom = 0;

  /** `changing` are the names that are set in several places. This adds those that it finds. */
  constructor(inherited: Record<string, string | undefined>, changing: Set<string>) {
    this.#changing = changing;
    for (const [name, exact] of Object.entries(inherited)) if (exact) this.set(name, { exact }, "inherited");
  }

  get(name: string): Value | undefined {
    const value = this.#values.get(name);
    // With another IFS, any value may fall into words at any place.
    const isOuter =
      this.#sureFrom > 0 &&
      this.#places.get(name) !== "inherited" &&
      this.#trail.findLastIndex((entry) => entry.name === name) < this.#sureFrom;
    const isUnsure = this.#changing.has(name) || this.#changing.has("IFS") || isOuter;
    return value && isUnsure ? { likely: likelyOf(value ?? {}) } : value;
  }

  set(typed: string, value: Value, place: unknown): void {
    const name = bareName(typed);
    if (name === "IFS" || (this.#places.get(name) ?? place) !== place) this.#changing.add(name);
    this.#places.set(name, place);
    this.#trail.push({ name, before: this.#values.get(name) });
    this.#values.set(name, name === typed ? value : {});
  }

  /** For a script of another shell, which has only the variables that were exported. */
  unsure(work: () => void): void {
    const before = this.#sureFrom;
    this.#sureFrom = this.#trail.length;
    work();
    this.#sureFrom = before;
  }

  /** For a part of the line that may not run, or that runs in a shell of its own. */
  perhaps(work: () => void): void {
    const mark = this.#trail.length;
    work();
    for (const { name, before } of this.#trail.splice(mark))
      this.#values.set(name, oneOf([before ?? [], this.#values.get(name) ?? {}].flat()));
  }
}
