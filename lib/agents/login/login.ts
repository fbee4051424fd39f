// A person's login is read-only to forge. These types say how a program gets to use one without being given all of it.

import type { AgentConfig } from "../../rules/generated/formats.ts";
import type { Route } from "../../rules/network.ts";

export const PLACEHOLDER = "forge-placeholder-";
/** In the variables and arguments of `Credentials`, this stands for the relay's address, which is known last. */
export const RELAY_URL = "{forge-relay}";
/** In a program's command, this word stands for the arguments of `Credentials`. */
export const LOGIN_ARGUMENTS = "{forge-login}";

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
  read: () => Access | undefined;
  /** The program forgets a login that the provider refuses. So one that is still there, and due, has only met an outage. */
  dropsRefusedLogin: boolean;
  /** How often it is read again during a call. */
  pollMs: number;
  /** With these arguments and variables the program renews a login that is due, and calls no model. */
  renewal: { args: string[]; env?: NodeJS.ProcessEnv };
}

/** A secret that only the relay has. */
export interface Key {
  /** What the agent has in its place. */
  placeholder: string;
  value(): string;
  /** The headers in which the relay puts it. A provider might repeat any other in its answer. */
  headers: string[];
}

export const keyFor = (value: () => string, headers = ["authorization", "x-api-key", "api-key"]): Key => ({
  placeholder: `${PLACEHOLDER}${crypto.randomUUID()}`,
  // A key from a file often ends in a line break, which the programs themselves take off.
  value: () => value().trim(),
  headers,
});

export interface Relay {
  /** The provider's URL, or the person's own. */
  base: string;
  /** The requests that go to the model, as `POST /v1/messages`. */
  paths: RegExp;
  keys: Key[];
}

/** What one call of Claude Code or Codex gets of the person's login. Only the call's wrapper works this out. */
export interface Credentials {
  /** A variable without a value is taken away. */
  env: Record<string, string | undefined>;
  args?: string[];
  /** The hosts that the agent talks to by itself. */
  routes?: Route[];
  relay?: Relay;
  /** Files for the program's folder, by name. */
  files?: Record<string, string>;
  subscription?: Subscription;
}

/** `folder` stands in for the folder in which the person's program keeps its login. */
export type ReadCredentials = (agent: AgentConfig, folder: string) => Credentials;
