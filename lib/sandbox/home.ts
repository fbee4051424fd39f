import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { isInside, peek, realPath } from "../os/files.ts";
import { digest } from "../rules/plan/fingerprint.ts";

// The private home. It is empty but for links: to this project's download caches, and to those paths of the real home
// that a child may be shown. A link to one that this child is not shown leads nowhere.

/** What lasts from one worktree to the next. All of it is checked against a lock file, or named by its content. */
export const DOWNLOAD_CACHES = [
  ...[".npm", ".local/share/pnpm/store", ".cache/pnpm", ".cache/yarn", ".yarn/berry", ".bun/install/cache"],
  ...[".cache/node", ".cache/node-gyp", ".cache/deno", ".cache/ms-playwright", ".cache/Cypress", ".cache/puppeteer"],
  ...[".cache/pip", ".cache/uv", ".local/share/uv/python", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts"],
  ...["go/pkg", ".cache/go-build", ".cargo/registry", ".cargo/git"],
  ...[".m2/repository", ".m2/wrapper", ".gradle/wrapper", ".gradle/caches", ".nuget/packages", ".cache/composer"],
  ".cache/pre-commit",
];

/** The settings of git and the package managers, with the variables that move them. */
const SETTINGS: Record<string, string[]> = {
  ".gitconfig": ["GIT_CONFIG_GLOBAL"],
  ".config/git/config": [],
  ".config/git/ignore": [],
  ".npmrc": ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"],
  ".yarnrc": [],
  ".yarnrc.yml": [],
  ".bunfig.toml": [],
  ".config/pnpm/rc": [],
  ".config/pip/pip.conf": ["PIP_CONFIG_FILE"],
  ".pip/pip.conf": [],
  ".config/uv/uv.toml": ["UV_CONFIG_FILE"],
  ".config/pypoetry/auth.toml": [],
  ".config/go/env": ["GOENV"],
  ".cargo/config.toml": [],
  ".cargo/credentials.toml": [],
  ".m2/settings.xml": [],
  ".gradle/gradle.properties": [],
  ".bundle/config": [],
  ".config/composer/auth.json": [],
  ".netrc": [],
};

const HOLDS_CREDENTIALS = /_auth|token|passw|authorization|oauth|:\/\/[^\s/]*:[^\s/]*@|^BUNDLE_\w+: "[^"]*:[^/]/im;

export interface SettingsFile {
  /** Its usual place in a home, and where it is. */
  name: string;
  path: string;
  /** Then only `setup` is shown it. */
  holdsCredentials: boolean;
}

/** git's config can include further files, which often hold the person's name. */
function settingsAt(name: string, path: string, depth = 0): SettingsFile[] {
  const text = peek(() => readFileSync(path, "utf8"));
  if (!text) return [];
  const includes =
    /git/.test(name) && depth < 5 ? [...text.matchAll(/^\s*(?:\[include.*\]\s*)?path\s*=\s*"?([^"\n]+)/gim)] : [];
  const included = includes.flatMap(([, typed = ""]) => {
    const other = resolve(dirname(path), typed.trim().replace(/^~(?=\/)/, homedir()));
    return settingsAt(
      isInside(homedir(), other) ? relative(homedir(), other) : `.git-${digest(other, 8)}`,
      other,
      depth + 1,
    );
  });
  return [{ name, path, holdsCredentials: HOLDS_CREDENTIALS.test(text) }, ...included];
}

export function findSettings(env: NodeJS.ProcessEnv): SettingsFile[] {
  const cargo = env.CARGO_HOME ?? join(homedir(), ".cargo");
  const config = env.XDG_CONFIG_HOME ?? join(homedir(), ".config");
  return Object.entries(SETTINGS).flatMap(([name, variables]) => {
    const [top, ...rest] = name.split("/");
    const usual = join({ ".cargo": cargo, ".config": config }[top ?? ""] ?? join(homedir(), top ?? ""), ...rest);
    const path = variables.map((variable) => env[variable]).find(Boolean) ?? usual;
    return settingsAt(name, path);
  });
}

/** Variables that would send a tool past the private home, to a folder that it cannot write. */
export const MOVES_THE_HOME =
  /^(XDG_(\w+_HOME|RUNTIME_DIR)|CARGO_HOME|GO(PATH|MODCACHE|CACHE|TMPDIR)|GRADLE_USER_HOME|COREPACK_HOME|PNPM_HOME|PRE_COMMIT_HOME|(npm_config|YARN|PIP|UV|POETRY)_(cache|store)(_dir|_folder)?|TMP|TEMP|CLAUDE_CONFIG_DIR|CODEX_HOME)$/i;

/** `[its place in the private home, what it leads to]` */
export type HomeLink = readonly [name: string, target: string];

/** The paths that lie in the real home get the same place in the private one, so that `~/…` finds them. */
export const sameInHome = (paths: readonly string[]): HomeLink[] =>
  paths.filter((path) => isInside(homedir(), path)).map((path) => [relative(homedir(), path), path]);

function addLink(home: string, [name, target]: HomeLink): void {
  const link = join(home, name);
  const present = lstatSync(link, { throwIfNoEntry: false });
  // Nothing is ever written through an earlier link, which leads out of the private home.
  if (realPath(dirname(link)) !== dirname(link)) return;
  if (present?.isDirectory()) {
    for (const inner of peek(() => readdirSync(target)) ?? []) addLink(home, [join(name, inner), join(target, inner)]);
  } else if (!present) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
}

/** Of two links for one place, the first counts. */
export function furnishHome(home: string, links: readonly HomeLink[]): void {
  const mark = join(home, `.forge-${digest(links)}`);
  if (existsSync(mark)) return;
  mkdirSync(home, { recursive: true });
  for (const link of links) addLink(home, link);
  writeFileSync(mark, "");
}
