import { c } from "./c.ts";
import { dotnet } from "./dotnet.ts";
import type { Ecosystem, Inside } from "./ecosystem.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { jvm } from "./jvm.ts";
import { linters } from "./linters.ts";
import { others } from "./others.ts";
import { php } from "./php.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";
import { versionManagers } from "./version-managers.ts";

// The questions that the rest of forge asks of all ecosystems at once.

export const ECOSYSTEMS: readonly Ecosystem[] = [
  ...[javascript, python, go, rust, jvm, ruby, c],
  ...[php, dotnet, others, versionManagers, linters],
];

type KeyOf<Value> = {
  [Key in keyof Ecosystem]-?: NonNullable<Ecosystem[Key]> extends Value ? Key : never;
}[keyof Ecosystem];

/** Whether any ecosystem's pattern of this name matches. */
export const anyEcosystem = (key: KeyOf<RegExp>, text: string): boolean =>
  ECOSYSTEMS.some((ecosystem) => ecosystem[key]?.test(text));

/** Every ecosystem's list of this name, as one. */
export const ofAllEcosystems = (key: KeyOf<string[]>): string[] =>
  ECOSYSTEMS.flatMap((ecosystem) => ecosystem[key] ?? []);

/** What the first ecosystem that knows this name has for it, in its table. */
export function lookUp<Value>(
  tableOf: (ecosystem: Ecosystem) => Record<string, Value> | undefined,
  name: string,
): Value | undefined {
  return ECOSYSTEMS.map(tableOf).find((table) => table && Object.hasOwn(table, name))?.[name];
}

export const SCRIPT_FILES = ECOSYSTEMS.flatMap(({ scripts }) => scripts ?? []);

export const LINTERS = ECOSYSTEMS.flatMap((ecosystem) => ecosystem.linters ?? []);

/** These services hold packages of every ecosystem. */
const REGISTRY_SERVICES = /^(ARTIFACTORY|CODEARTIFACT)(_|$)/i;

export const isPackageVariable = (name: string): boolean =>
  REGISTRY_SERVICES.test(name) || anyEcosystem("variables", name);

export const toolVariables = (inside: Inside): Record<string, string> =>
  Object.assign({}, ...ECOSYSTEMS.map((ecosystem) => ecosystem.variablesInside?.(inside)));

export const withoutNoise = (output: string): string =>
  ECOSYSTEMS.reduce((text, { noise }) => (noise ? text.replace(noise, "") : text), output);
