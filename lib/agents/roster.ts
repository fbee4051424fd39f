// Which agent plays which role.
import type { AgentConfig, Config } from "../rules/generated/formats.ts";
import type { Role } from "../rules/sets.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { command } from "./command.ts";
import { plain } from "./plain.ts";

/** An agent that forge starts. A person is not one. */
export type Program = AgentConfig & { use: Exclude<AgentConfig["use"], "human"> };

const ADAPTERS: Record<Program["use"], Adapter> = { claude, codex, command, plain };

export const adapterOf = ({ use }: Program): Adapter => ADAPTERS[use];

/** The role's agent, or nothing if a person plays it. */
export function programFor({ agents }: Config, role: Role): Program | undefined {
  const agent = agents[role] ?? agents.default ?? { use: "claude" };
  return agent.use === "human" ? undefined : (agent as Program);
}

/** For a receipt, which says who did what. */
export const nameOf = (agent: Program | undefined): string =>
  agent ? [agent.use, agent.model].filter(Boolean).join(" ") : "human";
