import { readFileSync } from "node:fs";
import { join } from "node:path";

declare const FORGE_VERSION: string;
declare const FORGE_BUILD: string;
declare const FORGE_SOURCE: string;

export const version = (): string => FORGE_VERSION;

/** New with every build, so that no cache outlives the code that wrote it. */
export const buildId = (): string => FORGE_BUILD;

/** The git URL and the commit of the clone that this was built in, if that had a remote. */
export const builtFrom = (): string => FORGE_SOURCE;

/** A file that ships with forge. The bundle is one folder below the package's root. */
export const packaged = (...path: string[]): string => join(import.meta.dirname, "..", ...path);

export const executable = (): string => packaged("bin", "forge.cjs");

export const template = (...path: string[]): string => readFileSync(packaged("templates", ...path), "utf8");
