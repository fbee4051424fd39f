import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import type { Repo } from "../git/repo.ts";
import { peek, realPath } from "../os/files.ts";
import { which } from "../os/which.ts";
import type { AgentConfig } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import type { Role } from "../rules/sets.ts";
import { installationOf } from "../sandbox/toolchains.ts";
import { isPrivateFolder } from "../worktrees/command-runner.ts";
import type { Grant } from "../worktrees/grant.ts";
import { variablesNamedBy } from "./login/other.ts";
import type { Program } from "./roster.ts";
import { adapterOf } from "./roster.ts";

// What an agent's program is shown besides the worktree: itself, wherever it is installed, and its own login.

/** The words of the agent's command that could be paths, with `~` and variables filled in. */
function wordsOf({ run = "", args = [] }: AgentConfig): string[] {
  const quoted = [...run.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single ?? "");
  return unique([run, ...run.split(/[\s"'=;&|<>()]+/), ...quoted, ...args]).map((word) =>
    word.replace(/^~(?=\/)/, homedir()).replace(/\$\{?(\w+)\}?/g, (_, name) => process.env[name] ?? ""),
  );
}

/** A program's name is looked up on the person's own PATH, which may lead into their checkout. */
export const programPath = ({ root }: Repo, name: string): string =>
  name.includes("/") && !isAbsolute(name) ? name : (which(name, root) ?? name);

export function grantFor(repo: Repo, agent: Program, role: Role): Grant {
  const adapter = adapterOf(agent);
  const { folders, read = [], variables, routes } = adapter.login(agent, repo.root);
  const words = [...wordsOf(agent), ...(adapter.program ? [programPath(repo, agent.run ?? adapter.program)] : [])];
  const programs = words.filter((word) => isAbsolute(word) && peek(() => statSync(word).isFile()));
  const installations = programs.map((path) =>
    installationOf(realPath(path), (folder) => isPrivateFolder(repo, folder)),
  );
  // A variable that the agent's own command names, such as the key of a model provider, is meant for it.
  const named = variablesNamedBy(agent);
  return {
    name: `The ${role}`,
    as: role === "engineer" ? "engineer" : "reader",
    read: [...programs, ...installations, ...read],
    logins: folders,
    routes,
    maySee: (name) => variables.test(name) || named.has(name),
  };
}
