// Which agent plays which role.

import type { AgentConfig, Config } from "../rules/generated/formats.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import type { Role } from "../rules/sets.ts";
import { acp } from "./acp.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { command } from "./command.ts";
import { programName } from "./login/other.ts";
import { plain } from "./plain.ts";

/** An agent that forge starts. A person is not one. */
export type Program = AgentConfig & { use: Exclude<AgentConfig["use"], "human">; isFallback?: boolean };

const ADAPTERS: Record<Program["use"], Adapter> = { claude, codex, acp, command, plain };

export const adapterOf = ({ use }: Program): Adapter => ADAPTERS[use];

/** The role's agent, or nothing if a person plays it. */
export function programFor({ agents }: Config, role: Role): Program | undefined {
  const agent = agents[role] ?? agents.default ?? { use: "claude" };
  return agent.use === "human" ? undefined : (agent as Program);
}

/** The role's agent and then its fallback, or nothing if a person plays it. */
export function programsFor(config: Config, role: Role): Program[] {
  const first = programFor(config, role);
  if (!first) return [];
  return first.fallback ? [first, { ...first.fallback, isFallback: true }] : [first];
}

/** Agents with the same key share their usage limit, and can go on with each other's conversations. */
export const keyOf = ({ use, run, model, args }: Program): string => digest([use, run, model, args], 8);

/** For a receipt, which says who did what. */
export function nameOf(agent: Program | undefined): string {
  if (!agent) return "human";
  const { use, run, model, isFallback } = agent;
  return [use, use === "acp" && programName(run), model, isFallback && "(fallback)"].filter(Boolean).join(" ");
}
