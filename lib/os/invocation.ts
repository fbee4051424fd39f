// How a person calls this copy of forge. Its messages say `forge`, which a dev dependency does not put on PATH.

import { dirname, join } from "node:path";
import { packaged } from "./build.ts";
import { peek, realPath } from "./files.ts";

/** npx looks upwards for the package too. Where it would not find this copy, it might fetch somebody else's. */
function isDependencyAt(folder: string): boolean {
  if (realPath(join(folder, "node_modules/forge-harness")) === realPath(packaged())) return true;
  return dirname(folder) !== folder && isDependencyAt(dirname(folder));
}

/** Matches `forge` before one of its commands. There is none while that is how the person calls it. */
let bareCall: RegExp | undefined;

/** For the start of a command, since `-C` changes the folder and the person's shell stays where it is. */
export function findInvocation(commands: readonly string[]): void {
  if (!peek(() => isDependencyAt(process.cwd()))) return;
  const words = [...commands, "-C", "--help"].join("|");
  bareCall = new RegExp(`(?<![\\w./@:[-]|npx )forge (?=(${words})(?![\\w-]))`, "g");
}

/** The text with each command of forge's as this person has to type it. */
export const asTyped = (text: string): string => (bareCall ? text.replace(bareCall, "npx forge ") : text);

/** The keys under which a JSON result holds commands for a person. */
const HOLDS_COMMANDS = /^(route|routes|alert_routes|command|commands|cure|next)$/;

export function withCommandsAsTyped(value: unknown, key = ""): unknown {
  if (!bareCall || value === null) return value;
  if (typeof value === "string") return HOLDS_COMMANDS.test(key) ? asTyped(value) : value;
  if (Array.isArray(value)) return value.map((item) => withCommandsAsTyped(item, key));
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, withCommandsAsTyped(inner, name)]));
}
