import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, relative } from "node:path";
import type { Repo } from "../git/repo.ts";
import { untrackedFiles } from "../git/status.ts";
import { expandedPath, isInside, namesIn, peek, peekFile, readText } from "../os/files.ts";
import { projectHome } from "../project/forge-home.ts";
import type { Config } from "../rules/generated/formats.ts";
import { isDependency, isManifest } from "../rules/plan/manifests.ts";
import { credentialsIn, type Entry } from "../rules/secrets/settings.ts";
import type { Secret } from "../rules/secrets/values.ts";
import {
  isPublished,
  isSecretVariable,
  publicValuesOf,
  secretsOfCredential,
  secretsOfFile,
  secretsOfVariable,
} from "../rules/secrets/values.ts";
import { jsonLines } from "../rules/text.ts";
import { findPatterns } from "./patterns.ts";
import type { SettingsFile } from "./settings-files.ts";
import { findSettings } from "./settings-files.ts";

// The one list of all that is secret and that some child may be given. The sandbox withholds by it, and the cleaner
// searches by it, so nothing can be granted without being cleaned.

export interface Granted {
  /** The variables that only a child which is entitled to them gets. */
  variables: Set<string>;
  settings: SettingsFile[];
  values: Secret[];
  /** Values in the `copy` files that are meant to be published, whatever they look like. */
  published: string[];
}

/** A larger file is data, and not settings. */
const LARGEST_SETTINGS_BYTES = 64 * 1024;
const LARGEST_COPIED_BYTES = 1024 * 1024;
const MOST_FILES_OF_A_FOLDER = 200;
/** A shorter value can be part of another variable by chance. */
const SHORTEST_SHARED = 16;
/** git's numbered settings can hold a header too. */
const HOLDS_HEADERS = /^GIT_CONFIG_|_HEADERS$/;

function smallText(file: string, most = LARGEST_SETTINGS_BYTES): string {
  const stats = peek(() => statSync(file));
  const text = stats?.isFile() && stats.size <= most ? peekFile(file) : "";
  return text === undefined || text.includes("\0") ? "" : text;
}

/** A file, or the files that lie directly in a folder, with their texts. */
export function smallFilesAt(path: string): { file: string; text: string }[] {
  const names = peek(() => readdirSync(path).slice(0, MOST_FILES_OF_A_FOLDER)) ?? [""];
  return names
    .map((name) => ({ file: join(path, name), text: smallText(join(path, name)) }))
    .filter(({ text }) => text);
}

const secretsOfEntries = (name: string, credentials: readonly Entry[]): Secret[] =>
  credentials.flatMap(({ name: key, value }) => secretsOfCredential({ name, value }, key));

const secretsAt = (path: string): Secret[] =>
  smallFilesAt(path)
    .filter(({ file }) => !isManifest(file))
    .flatMap(({ file, text }) => secretsOfEntries(basename(file), credentialsIn(text)));

/** What the config opens of the person's settings, which lie under a name with a dot in their home. */
function openedSettings({ root }: Repo, { read, write }: Config["sandbox"]): string[] {
  const paths = [...read, ...write].map((path) => expandedPath(root, path));
  return paths.filter((path) => isInside(homedir(), path) && relative(homedir(), path).startsWith("."));
}

/** Codex takes the key of a model provider from the variable that its arguments name. */
export function keyVariables({ agents }: Config): string[] {
  const args = Object.values(agents).flatMap((agent) => [...(agent.args ?? []), ...(agent.fallback?.args ?? [])]);
  return [...args.join(" ").matchAll(/\benv_key\s*=\s*["']?(\w+)/g)].map(([, name = ""]) => name);
}

function secretsOfEnvironment(config: Config): { variables: Set<string>; values: Secret[] } {
  const keys = keyVariables(config);
  const all = Object.entries(process.env).map(([name, value = ""]) => ({ name, value }));
  const values = all
    .filter((variable) => !isPublished(variable))
    .flatMap(({ name, value }) => [
      ...secretsOfVariable({ name, value }, keys.includes(name)),
      ...findPatterns(value).flatMap(({ start, end }) => secretsOfCredential({ name, value: value.slice(start, end) })),
      ...secretsOfEntries(name, HOLDS_HEADERS.test(name) ? credentialsIn(value) : []),
    ]);
  const holdsOne = ({ name, value }: Secret) =>
    isSecretVariable({ name, value }) ||
    values.some(
      (secret) => secret.name === name || (secret.value.length >= SHORTEST_SHARED && value.includes(secret.value)),
    );
  return { variables: new Set([...keys, ...all.filter(holdsOne).map(({ name }) => name)]), values };
}

export async function readGranted(repo: Repo, config: Config): Promise<Granted> {
  const paths = (await untrackedFiles(repo, config.copy)).filter((path) => !isDependency(path));
  const copied = paths.map((path) => ({ path, text: smallText(join(repo.root, path), LARGEST_COPIED_BYTES) }));
  const environment = secretsOfEnvironment(config);
  const settings = findSettings();
  return {
    variables: environment.variables,
    settings,
    values: [
      ...environment.values,
      ...copied.flatMap(({ path, text }) => secretsOfFile(path, text)),
      ...settings.flatMap(({ name, credentials }) => secretsOfEntries(`~/${name}`, credentials)),
      ...openedSettings(repo, config.sandbox).flatMap(secretsAt),
    ],
    published: copied.flatMap(({ text }) => publicValuesOf(text)),
  };
}

/** A login changes during a night, so each call notes what its agent got: a token, or a folder as it is. */
export type LoginNote = Secret | { folder: string };

/** The notes of one worktree. They go when it is closed, and no sandbox shows them. */
export const loginNotesFile = (repo: Repo, worktree: string): string => join(projectHome(repo), "logins", worktree);

export function readGrantedLogins(repo: Repo): Secret[] {
  const files = namesIn(loginNotesFile(repo, "")).map((name) => loginNotesFile(repo, name));
  const notes = files.flatMap((file) => jsonLines<LoginNote>(readText(file) ?? ""));
  const folders = new Set(notes.flatMap((note) => ("folder" in note ? note.folder : [])));
  return [
    ...notes.flatMap((note) => ("folder" in note ? [] : secretsOfCredential(note))),
    ...[...folders].flatMap(secretsAt),
  ];
}
