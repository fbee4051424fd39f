import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expandedPath, writeInside } from "../os/files.ts";
import { withoutSpans } from "../rules/secrets/disguises.ts";
import { credentialsIn, entriesOf, splitOffProxy } from "../rules/secrets/settings.ts";
import type { SettingsFile } from "../secrets/settings-files.ts";

// The person's settings of git and the package managers, as a child sees them: copies in its private home.

export interface Showing {
  hasCredentials(file: SettingsFile): boolean;
  /** The child is on the machine's network, and so can reach the person's own proxy. */
  keepsProxy: boolean;
}

export const BARE: Showing = { hasCredentials: () => false, keepsProxy: false };

/** A key keeps its place and loses its value, since some tools fail on a missing key and none on an empty one. */
function shownText(file: SettingsFile, { hasCredentials, keepsProxy }: Showing): string | undefined {
  const text = keepsProxy ? file.text : splitOffProxy(file.text, file).rest;
  if (hasCredentials(file)) return text;
  return file.onlyCredentials ? undefined : withoutSpans(text, credentialsIn(text, file), () => "");
}

/** They are written anew for each child, so that none finds what the one before it was shown, or has changed. */
export function showSettings(home: string, files: readonly SettingsFile[], showing: Showing): void {
  for (const file of files) {
    const text = shownText(file, showing);
    const copy = writeInside(home, file.name, text ?? "");
    if (text === undefined) rmSync(copy);
  }
}

/** A variable that names one of the files names its copy instead. */
export function settingsVariables(home: string, files: readonly SettingsFile[]): Record<string, string> {
  const moved = files.flatMap(({ name, variables = [] }) =>
    variables.filter((variable) => process.env[variable]).map((variable) => [variable, join(home, name)]),
  );
  return Object.fromEntries(moved);
}

const NAMES_A_NEEDED_FILE = /(cafile(path)?|cainfo|capath|ssl_ca_cert|truststore|^cert|excludesfile|attributesfile)$/i;

/** The certificates, and git's lists of patterns, that the person's settings name, or their variables, or options within those. */
export function namedFiles(files: readonly SettingsFile[]): string[] {
  const variables = Object.entries(process.env).map(([name, value]) => `export ${name}=${value} ${value}`);
  const entries = [...files.map(({ text }) => text), ...variables].flatMap(entriesOf);
  const paths = entries.filter(({ name, value }) => NAMES_A_NEEDED_FILE.test(name) && /^[~/]./.test(value));
  return paths.map(({ value }) => expandedPath(homedir(), value));
}
