// The project's own commit hooks: the file in the hooks folder, and those that git's config names.

import { join } from "node:path";
import { gitConfig } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { lines } from "../messages/layout.ts";
import { isExecutable } from "../os/which.ts";
import { shellQuote } from "../rules/text.ts";

/** By event, the commands of `hook.<name>.command`. */
export async function readConfiguredHooks(repo: Repo): Promise<Map<string, string[]>> {
  const listing = await gitConfig(repo, "-z", "--get-regexp", "^hook\\..*\\.(command|event|enabled)$");
  const rows = [...(listing ?? "").matchAll(/hook\.([^\n\0]*)\.(\w+)\n([^\0]*)/g)];
  const last = (name: string | undefined, key: string) =>
    rows.findLast((row) => row[1] === name && row[2] === key)?.[3];
  const hooks = new Map<string, string[]>();
  for (const [, name, key, event = ""] of rows) {
    const command = last(name, "command");
    const isOn = !/^(false|no|off|0)$/i.test(last(name, "enabled") ?? "");
    if (key === "event" && command && isOn) hooks.set(event, [...(hooks.get(event) ?? []), command]);
  }
  return hooks;
}

interface Hooks {
  hooks: string;
  configuredHooks: Map<string, string[]>;
}

/** A command that runs the event's hooks in git's order. `args` are words of the shell. There is none if the event has no hook. */
export function hooksCommand({ hooks, configuredHooks }: Hooks, event: string, args = ""): string | undefined {
  const configured = (configuredHooks.get(event) ?? []).map(
    (command) => `sh -c ${shellQuote(`${command} "$@"`)} ${event}`,
  );
  const file = [join(hooks, event)].filter(isExecutable).map(shellQuote);
  return [...configured, ...file].map((hook) => `${hook} ${args}`).join(" && ") || undefined;
}

/** What git exports to a commit's hooks. */
export const HOOK_VARIABLES = lines(
  "export GIT_EDITOR=:",
  "if author=$(git var GIT_AUTHOR_IDENT 2>/dev/null); then",
  '  export GIT_AUTHOR_NAME="$(printf %s "$author" | sed "s/ <.*//")" GIT_AUTHOR_DATE="@$(printf %s "$author" | sed "s/.*> //")"',
  '  export GIT_AUTHOR_EMAIL="$(printf %s "$author" | sed "s/.*<//; s/>.*//")"',
  "fi",
);

/** The private git folder has these already, or must not have them: they hold logins, or describe the real folder. */
const NOT_FOR_HOOKS =
  /^(user|remote|submodule|filter|lfs|diff|merge|extensions|include|includeif|index|hook|credential|https?|url|sendemail|imap|forge)\.|^core\.(?!whitespace|commentchar)|(token|passw\w*|secret|key)$/i;

/** In the sandbox, a script that gives a hook the repository's other settings, and the branch that the commit is for. */
export async function sandboxPrelude(repo: Repo, branch: string): Promise<string> {
  const rows = ((await gitConfig(repo, "--local", "--includes", "--list", "-z")) ?? "").split("\0").filter(Boolean);
  const settings = rows.flatMap((row) => {
    const [key = "", ...value] = row.split("\n");
    const text = value.length > 0 ? value.join("\n") : "true";
    if (NOT_FOR_HOOKS.test(key) || /:\/\/[^\s/]*@/.test(text)) return [];
    // A repository can have thousands of branches.
    return key.startsWith("branch.") ? [] : `git config --add ${shellQuote(key)} ${shellQuote(text)}`;
  });
  const ref = shellQuote(`refs/heads/${branch}`);
  return lines(settings, `git update-ref ${ref} HEAD && git symbolic-ref HEAD ${ref}`);
}
