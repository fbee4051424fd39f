// A person's login is read-only to forge. These types say how a program gets to use one without being given all of it.

import type { AgentConfig } from "../../rules/generated/formats.ts";

/** The part of a subscription's login that an agent may have. */
export interface Access {
  token: string;
  endsAtMs: number;
  /** The login file as the agent gets it, without the refresh token. */
  text: string;
}

export interface Subscription {
  /** Where the person's program keeps the login. */
  place: string;
  /** The name of the login file in the program's folder. */
  file: string;
  /** Nothing if the person is logged out, or if the file is just being written. */
  read(): Access | undefined;
  /** How often it is read again during a call. */
  pollMs: number;
  /** With these arguments and variables the program renews a login that is due, and calls no model. */
  renewal: { args: string[]; env?: NodeJS.ProcessEnv };
}

/** What one call of Claude Code or Codex gets of the person's login. Only the call's wrapper works this out. */
export interface Credentials {
  env: Record<string, string>;
  /** Files for the program's folder, by name. */
  files?: Record<string, string>;
  subscription?: Subscription;
}

/** `folder` stands in for the folder in which the person's program keeps its login. */
export type ReadCredentials = (agent: AgentConfig, folder: string) => Credentials;
