import { dotnet } from "./dotnet.ts";
import type { Ecosystem, Inside } from "./ecosystem.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { jvm } from "./jvm.ts";
import { php } from "./php.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";

// The questions that the rest of forge asks of all ecosystems at once.

export const ECOSYSTEMS: readonly Ecosystem[] = [javascript, python, go, rust, jvm, ruby, php, dotnet];

/** These services hold packages of every ecosystem. */
const REGISTRY_SERVICES = /^(ARTIFACTORY|CODEARTIFACT)(_|$)/i;

export const isPackageVariable = (name: string): boolean =>
  REGISTRY_SERVICES.test(name) || ECOSYSTEMS.some(({ variables }) => variables.test(name));

export const movesAPackageHome = (name: string): boolean =>
  ECOSYSTEMS.some(({ movesTheHome }) => movesTheHome?.test(name));

export const isBuiltIntoPages = (name: string): boolean =>
  ECOSYSTEMS.some(({ publicVariables }) => publicVariables?.test(name));

export const isChatter = (host: string): boolean => ECOSYSTEMS.some(({ chatter }) => chatter?.test(host));

export const downloadCaches = (isMac: boolean): string[] =>
  ECOSYSTEMS.flatMap(({ caches, macCaches }) => (isMac ? [...caches, ...macCaches] : caches));

export const toolVariables = (inside: Inside): Record<string, string> =>
  Object.assign({}, ...ECOSYSTEMS.map((ecosystem) => ecosystem.variablesInside?.(inside)));

export const withoutNoise = (output: string): string =>
  ECOSYSTEMS.reduce((text, { noise }) => (noise ? text.replace(noise, "") : text), output);
