// The project's own commit hooks: the file in the hooks folder, and those that git's config names.

import { join } from "node:path";
import { gitConfig } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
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

/** A script that runs the event's hooks in git's order, each with the script's arguments. There is none if the event has no hook. */
export function hooksScript({ hooks, configuredHooks }: Hooks, event: string): string | undefined {
  const configured = (configuredHooks.get(event) ?? []).map(
    (command) => `sh -c ${shellQuote(`${command} "$@"`)} ${event}`,
  );
  const file = [join(hooks, event)].filter(isExecutable).map(shellQuote);
  return [...configured, ...file].map((hook) => `${hook} "$@"`).join(" && ") || undefined;
}
