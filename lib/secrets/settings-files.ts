import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { ECOSYSTEMS } from "../ecosystems/all.ts";
import type { Ecosystem, SettingsPlace } from "../ecosystems/ecosystem.ts";
import { expandedPath, isInside, peek, peekFile } from "../os/files.ts";
import { digest } from "../rules/plan/fingerprint.ts";
import type { Entry } from "../rules/secrets/settings.ts";
import { credentialsIn } from "../rules/secrets/settings.ts";

// Finding the person's settings of git and the package managers. The sandbox shows these, and the cleaner knows their credentials.

export interface SettingsFile extends SettingsPlace {
  /** Where it really is. */
  path: string;
  text: string;
  credentials: Entry[];
  ecosystem?: Ecosystem;
  /** git reads it only in some repositories. */
  isConditional?: boolean;
}

/** A header that git adds to its requests is there for a login. */
const credentialKeys = /^extraheader$/i;
const GIT: SettingsPlace[] = [
  { name: ".gitconfig", variables: ["GIT_CONFIG_GLOBAL"], credentialKeys },
  { name: ".config/git/config", credentialKeys },
  { name: ".config/git/ignore" },
];
const NETRC: SettingsPlace = { name: ".netrc", variables: ["NETRC"], onlyCredentials: true };

const INCLUDE = /(?<=\[include[^\n]*\][^[]*?)(\bpath\s*=\s*)"?([^"\r\n]+)"?/gim;
const DEEPEST_INCLUDE = 5;

function pathOf({ name, variables = [], folderVariable }: SettingsPlace): string {
  const [top = "", ...rest] = name.split("/");
  const moved = process.env[(top === ".config" ? "XDG_CONFIG_HOME" : folderVariable) ?? ""];
  const named = variables.map((variable) => process.env[variable]).find(Boolean);
  return named ?? join(moved || join(homedir(), top), ...rest);
}

const fileOf = (place: SettingsPlace, path: string, text: string): SettingsFile => ({
  ...place,
  path,
  text,
  credentials: credentialsIn(text, place),
});

/** git's config can include further files, which often hold the person's name. Each is then found in the private home. */
function gitSettingsAt(place: SettingsPlace, path: string, depth = 0): SettingsFile[] {
  const included: SettingsFile[] = [];
  const text = peekFile(path)?.replace(INCLUDE, (line, key: string, typed: string, at: number, whole: string) => {
    const other = expandedPath(dirname(path), typed.trim());
    const name = isInside(homedir(), other) ? relative(homedir(), other) : `.git-${digest(other, 8)}`;
    const files = depth < DEEPEST_INCLUDE ? gitSettingsAt({ name, credentialKeys }, other, depth + 1) : [];
    const isConditional = /\[includeIf[^\n]*\][^[]*$/i.test(whole.slice(0, at));
    included.push(...files.map((file, index) => (index === 0 ? { ...file, isConditional } : file)));
    return files.length > 0 ? `${key}${JSON.stringify(`~/${name}`)}` : line;
  });
  return text ? [fileOf(place, path, text), ...included] : [];
}

/** A config file of git's, and all that it includes, whether or not those exist. */
export function withIncludes(path: string, depth = 0): string[] {
  const includes = depth < DEEPEST_INCLUDE ? [...(peekFile(path) ?? "").matchAll(INCLUDE)] : [];
  return [
    path,
    ...includes.flatMap(([, , typed = ""]) => withIncludes(expandedPath(dirname(path), typed.trim()), depth + 1)),
  ];
}

function settingsAt(place: SettingsPlace, ecosystem?: Ecosystem): SettingsFile[] {
  const path = pathOf(place);
  if (place.name.endsWith("/"))
    return (peek(() => readdirSync(path)) ?? []).flatMap((name) =>
      settingsAt({ ...place, name: place.name + name }, ecosystem),
    );
  const text = peekFile(path);
  return text ? [{ ...fileOf(place, path, text), ecosystem }] : [];
}

export const findSettings = (): SettingsFile[] => [
  ...GIT.flatMap((place) => gitSettingsAt(place, pathOf(place))),
  ...settingsAt(NETRC),
  ...ECOSYSTEMS.flatMap((ecosystem) => (ecosystem.settings ?? []).flatMap((place) => settingsAt(place, ecosystem))),
];
