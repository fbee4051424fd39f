import { type Action, forbidden, unresolved } from "./actions.ts";

/** Variables that make git, gh or the shell run a program, or that forge's own checks rely on. */
const POWERFUL =
  /^(GIT_\w+|GH_(PAGER|EDITOR|BROWSER|CONFIG_DIR)|FORGE_\w+|BASH_ENV|ENV|BASH_ALIASES|BASH_CMDS|BASH_FUNC_.*|PROMPT_COMMAND|PS[0-4]|ZDOTDIR|PAGER|MANPAGER|LESSOPEN|EDITOR|VISUAL|LD_PRELOAD|SSH_ASKPASS)$/;
const HARMLESS = /^(GIT_(OPTIONAL_LOCKS|TERMINAL_PROMPT|(AUTHOR|COMMITTER)_\w+)=.*|(GIT_|GH_)?PAGER=(cat)?)$/s;

/** These matter only to a line that also runs git: they choose its config, or its very program. */
export const REDIRECTING = /^(HOME|XDG_CONFIG_HOME|PATH)$/;

/** bash evaluates an array subscript, even one that came in as quoted text. */
export const hidesSubscript = (text: string): boolean => /\[[^\]]*(\$\(|`)/.test(text.slice(0, 2000));

/** `value` is undefined when it is not known. */
export function variableActions(name: string, value: string | undefined): Action[] {
  if (hidesSubscript(name) || hidesSubscript(value ?? "")) return [unresolved("A command inside an array subscript")];
  const bare = name.replace(/[[+].*/s, "");
  if (!POWERFUL.test(bare) || (value !== undefined && HARMLESS.test(`${bare}=${value}`))) return [];
  return [
    forbidden(
      `${bare} can change what git, the shell or forge does`,
      `Run the command without setting or clearing ${bare}.`,
    ),
  ];
}
