import type { Ecosystem, Folder, Step, Way } from "./ecosystem.ts";
import { ciSteps, command, inTurn, parsed } from "./shared.ts";

interface Manifest {
  name?: string;
  scripts?: Record<string, unknown>;
  workspaces?: string[] | { packages?: string[] };
  dependencies?: object;
  devDependencies?: object;
  main?: unknown;
  exports?: unknown;
  bin?: unknown;
}

// Package scripts.

const RUNS_SCRIPTS = /\b(p?npm|yarn|bun|run-[sp]|turbo)\b|--run/;
const RUNS_PACKAGES =
  /\b(turbo|lerna|nx|wsrun|moon|rush|workspaces foreach|workspaces run)\b| (-r|--recursive|-ws|--workspaces|--filter|-F)\b/;
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];

const scriptsIn = (manifest: string) => parsed<Manifest>(manifest.trim())?.scripts ?? {};

/** Any word of the command counts, since each task runner has its own options. */
function scriptsNamedBy(line: string, scripts: object): string[] {
  const words = RUNS_SCRIPTS.test(line) ? line.split(/[^\w:.*-]+/) : [];
  const isNamed = (name: string) =>
    words.some((word) => (/.\*$/.test(word) ? name.startsWith(word.replace(/\*+$/, "")) : word === name)) ||
    (name === "test" && words.includes("t"));
  return Object.keys(scripts).filter(isNamed);
}

const withHooks = (name: string) => [`pre${name}`, name, `post${name}`];

/** A package manager with its options, the name of a script, and what follows that. `bun test` is Bun's own runner. */
const CALL =
  /\b(?:p?npm|yarn|bun(?! test)|node(?= --run))(?: +(?:(?:-C|--prefix|--dir|--cwd) +\S+|-\S+|run|run-script))* +["']?([\w:.@/-]+)["']?([^;&|\n]*)/g;
const RUNS_SEVERAL = /\b(run-[sp]|npm-run-all|turbo|concurrently)\b/;
const IS_FOR_OTHER_PACKAGES = / (-r|--recursive|-ws?|--workspaces?|--filter|-F)[ =]/;

function scriptsBehind(line: string, manifest: string): string[] {
  const scripts = scriptsIn(manifest);
  const own = [...line.matchAll(CALL)].filter(([call]) => !IS_FOR_OTHER_PACKAGES.test(`${call.split(" -- ")[0]} `));
  const calls = RUNS_SEVERAL.test(line)
    ? scriptsNamedBy(line, scripts).map((name) => ({ name, further: "" }))
    : own.map(([, name = "", further = ""]) => ({ name: name === "t" ? "test" : name, further }));
  return calls
    .filter(({ name }) => Object.hasOwn(scripts, name))
    .flatMap(({ name, further }) => {
      const present = withHooks(name).filter((one) => Object.hasOwn(scripts, one));
      return present.map((one) => command(String(scripts[one]), one === name && further.replace(/^ *(-- )?/, "")));
    });
}

function missingScript(line: string, manifest: string): string | undefined {
  const [, named, test] = /^(?:npm|pnpm) (?:run ([\w:.][\w:.-]*)|(test))(?= -- |$)/.exec(line) ?? [];
  return [named ?? test].find((name) => name && !Object.hasOwn(scriptsIn(manifest), name));
}

function installScripts(line: string, manifest: string): string[] {
  const scripts = scriptsIn(manifest);
  const due = new Set([...INSTALL_SCRIPTS, ...line.split(/\s+/)]);
  for (const name of due) for (const word of String(scripts[name] ?? "").split(/\s+/)) due.add(word);
  // A package that is installed from a folder may be copied from there.
  const copied = manifest.match(/(?<="file:)[^"]+/g) ?? [];
  return [...[...due].flatMap((name) => (Object.hasOwn(scripts, name) ? String(scripts[name]) : [])), ...copied];
}

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "nyc", "c8", "vitest"];

function withOldPackageTests(before: string, now: string, commands: readonly string[]): string | undefined {
  const [old, manifest] = [before, now].map((text) => parsed<Manifest & Record<string, unknown>>(text));
  if (!old || !manifest) return undefined;
  const scripts = commands.flatMap((line) => scriptsNamedBy(line, old.scripts ?? {})).flatMap(withHooks);
  const restored = {
    ...manifest,
    ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, old[key]])),
    ...(scripts.length > 0 && {
      scripts: { ...manifest.scripts, ...Object.fromEntries(scripts.map((name) => [name, old.scripts?.[name]])) },
    }),
  };
  return JSON.stringify(restored) === JSON.stringify(manifest) ? undefined : `${JSON.stringify(restored, null, 2)}\n`;
}

// Package managers.

const LOCK_FILES = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];

interface Manager {
  install: string;
  /** For a project that commits no lock file. */
  installUnlocked: string;
  run: string;
  /** Runs each package's test script, where it has one. */
  testAll?: string;
}

const NPM: Manager = {
  install: "npm ci",
  installUnlocked: "npm install --no-package-lock",
  run: "npm run",
  testAll: "npm test --workspaces --if-present",
};

const MANAGERS: Record<string, Manager> = {
  npm: NPM,
  pnpm: {
    install: "pnpm install --frozen-lockfile",
    installUnlocked: "pnpm install --no-lockfile",
    run: "pnpm run",
    testAll: "pnpm --recursive test",
  },
  yarn: { install: "yarn install --frozen-lockfile", installUnlocked: "yarn install --no-lockfile", run: "yarn run" },
  "yarn@berry": {
    install: "yarn install --immutable",
    installUnlocked: "yarn install",
    run: "yarn run",
    testAll: "yarn workspaces foreach --all --exclude . run test",
  },
  bun: {
    install: "bun install --frozen-lockfile",
    installUnlocked: "bun install --no-save",
    run: "bun run",
    testAll: "bun run --filter '*' test",
  },
};

/** Where a lock file of another package manager has been left behind, the one that CI uses counts. */
async function managerOf(folder: Folder): Promise<{ manager: Manager; isLocked: boolean }> {
  const { detect, LOCKS } = await import("package-manager-detector");
  const detected = await detect({ cwd: folder.absolutePath, stopDir: folder.absolutePath });
  const locked = LOCK_FILES.filter(folder.has).map((file) => LOCKS[file]);
  const isUsedInCi = (name?: string) =>
    ciSteps(folder, new RegExp(`^${name}( ci| i| install|$)(?!.* (-g|--global))`)).length > 0;
  const candidates = locked.length > 0 && !detected?.version ? locked : [detected?.name];
  const ranked = [detected?.name, ...candidates].filter((name) => candidates.includes(name));
  const name = ranked.find(isUsedInCi) ?? ranked[0] ?? "npm";
  const isBerry = name === "yarn" && (detected?.agent === "yarn@berry" || folder.has(".yarnrc.yml"));
  return { manager: MANAGERS[isBerry ? "yarn@berry" : name] ?? NPM, isLocked: locked.includes(name) };
}

const runScript = ({ run }: Manager, name: string) =>
  name === "test" && run !== "bun run" ? run.replace("run", name) : `${run} ${name}`;

/** The manifests of a workspace's packages. */
function membersOf(folder: Folder): string[] {
  const { workspaces } = folder.data<Manifest>("package.json");
  const { packages } = folder.data<{ packages: string[] }>("pnpm-workspace.yaml");
  const typed = packages ?? (Array.isArray(workspaces) ? workspaces : workspaces?.packages);
  const globs = [typed ?? []].flat().map(String);
  const manifestsAt = (some: string[]) =>
    folder.matching(some.map((glob) => `${glob.replace(/^!?(\.\/)?|\/$/g, "")}/package.json`));
  const excluded = new Set(["package.json", ...manifestsAt(globs.filter((glob) => glob.startsWith("!")))]);
  return manifestsAt(globs.filter((glob) => !glob.startsWith("!"))).filter((path) => !excluded.has(path));
}

// Tests.

/** The runners that can wait for changes: how that looks, and the option that has them run once. */
const WATCHERS = [
  { watches: /\bjest\b.* --watchAll(?!=false| false)(?!.*--watchAll[= ]false)/, once: "--watchAll=false" },
  { watches: /\bjest\b.* --watch(?![\w-]|=false| false)(?!.*--watch[= ]false)/, once: "--watch=false" },
  {
    watches: /(?<!CI=(true|1) .*)\b(react-scripts|craco|react-app-rewired) test\b(?!.*(--watchAll[= ]false|CI=true))/,
    once: "--watchAll=false",
  },
  { watches: /\bvitest\b.* (watch|dev|-w|--watch)(?= |$)(?!.* --run\b)/, once: "--run" },
  { watches: /\bmocha\b.* (-w|--watch)(?= |$)(?!.* --no-watch)/, once: "--no-watch" },
  { watches: /\bng test\b(?!.* (--watch[= ]false|--no-watch))/, once: "--watch=false" },
  {
    watches:
      /(?<![\w./-])(ava|tap|tsc)( .*)? (-w|--watch)(?= |$)|\b(node|tsx|bun|deno)( test)?( -\S+)* --watch(?= |$)|^(npx )?nodemon /,
  },
];

const watcherOf = (folder: Folder, line: string) =>
  WATCHERS.find(({ watches }) => folder.steps(line).some(({ text }) => watches.test(text)));

const NEEDS_A_BROWSER = /\b(playwright test|cypress (run|open)|wdio|nightwatch|testcafe|detox)\b/;
/** Started in the root with no path, these find the tests of every package. */
const FINDS_ALL_TESTS = /\b(jest|vitest( run)?|bun test|node --test)( -\S+)*$|\bpackages\//;
const IS_TEST_SCRIPT = /^(tests?|spec|unit)($|[:_-])|[:_-]tests?$/;
/** These run the same tests in another manner. */
const IS_VARIANT = /watch|cov|debug|update|snap|ui$|dev$|verbose|report/;

function testScriptsOf({ scripts }: Manifest): string[] {
  const isReal = (text: unknown) => !/no test specified|^(echo [^&;]*|true|exit 0)?$/.test(String(text).trim());
  return Object.keys(scripts ?? {}).filter((name) => IS_TEST_SCRIPT.test(name) && isReal(scripts?.[name]));
}

const isRunIn = (name: string, steps: readonly Step[]) =>
  steps.some(({ text }) => scriptsNamedBy(text, { [name]: "" }).length > 0);

/** The test script, unless CI runs only others, or there is none. */
function chooseScripts(folder: Folder, manager: Manager, all: readonly string[]): string[] {
  const stepsOf = (name: string) => folder.steps(runScript(manager, name));
  const needsBrowser = (name: string) =>
    /e2e|browser/.test(name) || stepsOf(name).some(({ text }) => NEEDS_A_BROWSER.test(text));
  const unattended = all.filter((name) => !needsBrowser(name) && !watcherOf(folder, runScript(manager, name)));
  const inCi = unattended.filter((name) => isRunIn(name, folder.ciJobs.flat()));
  const plain = (names: string[]) => names.filter((name) => !IS_VARIANT.test(name));
  const choices = [
    inCi.filter((name) => name === "test"),
    plain(inCi),
    unattended.filter((name) => name === "test"),
    inCi.slice(0, 1),
    unattended.filter((name) => /^test.(ci|once|run|all)$/.test(name)).slice(0, 1),
    all.filter((name) => name === "test"),
    plain(unattended),
  ];
  const chosen = choices.find((names) => names.length > 0) ?? [];
  return chosen.filter((name) => !chosen.some((other) => other !== name && isRunIn(name, stepsOf(other))));
}

/** npm passes on only what stands after two dashes. */
function withoutWatching(folder: Folder, line: string): string {
  const once = watcherOf(folder, line)?.once;
  const changed = command(line, line.startsWith("npm") && "--", once);
  return once && !watcherOf(folder, changed) ? changed : line;
}

/** The files that a package is imported from, and that no commit holds. */
function builtEntries(folder: Folder, manifest: string): string[] {
  const { main, exports, bin } = folder.data<Manifest>(manifest);
  const entries = JSON.stringify([main, exports, bin]).match(/(?<="(\.\/)?)\w[^"*]*\.[cm]?js(?=")/g) ?? [];
  return entries.filter((entry) => !folder.has(manifest.replace("package.json", entry)));
}

/** Whether the tests import what only a build makes: another package of the workspace, or this one as its users would. */
function importsBuiltFiles(folder: Folder, members: readonly string[]): boolean {
  if (members.some((member) => builtEntries(folder, member).length > 0)) return true;
  const [entry] = builtEntries(folder, "package.json");
  const { name } = folder.data<Manifest>("package.json");
  const isBuilt = (path: string) =>
    path === name || /^(\.\.\/?)+$/.test(path) || `${path}/`.includes(`./${entry?.split("/")[0]}/`);
  const tests = entry ? folder.matching(["{test,tests}/**/*.*{js,ts}", "**/*.{test,spec}.*"]) : [];
  return tests.some((file) =>
    folder
      .text(file)
      .match(/(?<=(from |require\(|import\()["'])[^"']+/g)
      ?.some(isBuilt),
  );
}

/** Where CI tests without building first, no build is needed. */
function needsBuild(folder: Folder, members: readonly string[], testSteps: readonly Step[]): boolean {
  const jobs = folder.ciJobs.filter((steps) => steps.some(({ text }) => RUNS_TESTS.test(text)));
  const hasBuild = Boolean(folder.data<Manifest>("package.json").scripts?.build) && !isRunIn("build", testSteps);
  const isBuiltInCi = jobs.length === 0 || jobs.some((steps) => isRunIn("build", steps));
  return hasBuild && isBuiltInCi && importsBuiltFiles(folder, members);
}

/** One command can test all packages if each test script among them is a real one, which ends. */
function canTestAll(folder: Folder, members: readonly string[]): boolean {
  const manifests = members.map((path) => folder.data<Manifest>(path)).filter(({ scripts }) => scripts?.test);
  const isSound = (manifest: Manifest) =>
    testScriptsOf(manifest).includes("test") &&
    ![NEEDS_A_BROWSER, ...WATCHERS.map(({ watches }) => watches)].some((pattern) =>
      pattern.test(String(manifest.scripts?.test)),
    );
  return manifests.length > 0 && manifests.every(isSound);
}

async function ways(folder: Folder): Promise<Way[]> {
  if (!folder.has("package.json")) return [];
  const manifest = folder.data<Manifest>("package.json");
  const isMemberOf = (outer: Folder) =>
    membersOf(outer).includes(`${folder.path.slice(outer.path.length).replace(/^\//, "")}/package.json`);
  const workspace = folder.above.find(isMemberOf);
  const { manager, isLocked } = await managerOf(workspace ?? folder);
  const members = membersOf(folder);

  const scripts = testScriptsOf(manifest);
  const chosen = chooseScripts(folder, manager, scripts);
  const usesBunsRunner =
    manager.run === "bun run" && members.length === 0 && folder.matching(["**/*{.,_}{test,spec}.{js,ts}*"]).length > 0;
  const own =
    inTurn(chosen.map((name) => withoutWatching(folder, runScript(manager, name)))) ??
    (usesBunsRunner ? "bun test" : undefined);
  const steps = folder.steps(own ?? "");
  const ownCovers = steps.some(({ text }) => RUNS_PACKAGES.test(text) || FINDS_ALL_TESTS.test(text));
  const forMembers = !ownCovers && canTestAll(folder, members) ? manager.testAll : undefined;

  const hasPackages = isLocked || members.length > 0 || manifest.dependencies || manifest.devDependencies;
  const install = isLocked ? manager.install : manager.installUnlocked;
  const build = needsBuild(folder, members, steps) && runScript(manager, "build");
  const isFurther = (name: string) =>
    !IS_VARIANT.test(name) &&
    !isRunIn(name, steps) &&
    !chosen.some((one) => isRunIn(one, folder.steps(runScript(manager, name))));
  const further = scripts.filter(isFurther);
  const ofMembers = ownCovers ? members.flatMap((path) => folder.data<Manifest>(path).scripts?.test ?? []) : [];
  const needsBrowser =
    steps.some(({ text }) => NEEDS_A_BROWSER.test(text)) ||
    (ofMembers.length > 0 && ofMembers.every((script) => NEEDS_A_BROWSER.test(String(script))));
  return [
    {
      setup: inTurn(!workspace && Boolean(hasPackages) && install, build),
      test: inTurn(own, forMembers),
      inCi: RUNS_TESTS,
      covers: ownCovers || forMembers ? members : [],
      isOwnScript: true,
      drawback: needsBrowser ? "it needs a browser" : undefined,
      leftOut: further.length > 0 ? [`${further.join(", ")}: further test scripts in package.json`] : [],
    },
  ];
}

const RUNS_TESTS =
  /\b(p?npm|yarn|bun|turbo|lerna)( (?!install|add|i )\S+)* (t|tests?([:_-]\S+)?)(?= |$)|(?<![\w.-])(jest|vitest|mocha|ava|tap|jasmine|uvu)(?= |$)|\bnode .*--test\b/;

export const javascript: Ecosystem = {
  name: "JavaScript",
  manifests: { "package.json": LOCK_FILES },
  ways,
  runsTests: RUNS_TESTS,
  watches: new RegExp(WATCHERS.map(({ watches }) => watches.source).join("|")),
  scripts: {
    file: "package.json",
    runner: RUNS_SCRIPTS,
    behind: scriptsBehind,
    lacks: missingScript,
    ofInstalling: installScripts,
  },
  installSettings: /(^|\/)(pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|\.pnpmfile\.cjs)$|\.(patch|prisma|tgz)$/,
  dependencies: /^(node_modules|bower_components|\.yarn|\.pnp\..+|\.husky)$/,
  programFolders: ["node_modules/.bin"],
  output: /^(coverage|\.nyc_output|\.turbo|\.next|\.eslintcache|.*\.tsbuildinfo)$/,
  moduleEndings: [".js", ".cjs", ".mjs", ".ts", ".json", "/index.js", "/index.ts"],

  testFiles: ["**/{__tests__,__mocks__,__snapshots__}/**"],
  runnerSettings: [
    "{jest,vitest,vite,playwright,cypress,karma,ava,wdio}.{config,conf,setup,workspace}.*",
    "{.mocharc,.nycrc,.c8rc,.taprc,.npmrc}*",
    "{mocha.opts,jasmine.json}",
  ],
  withOldTestSettings: { "package.json": withOldPackageTests },
  silencesOthers: /\b(it|test|describe|suite|context)\.only\b|\bf(it|describe)\(|process\.exit/,
  errorLine: /\berror TS\d+:|\d:\d+ +error |^\s*● (?!Console)/,

  tools: {
    node: "Install Node.js.",
    npm: "Install Node.js, which brings npm.",
    pnpm: "npm install --global pnpm",
    yarn: "npm install --global corepack && corepack enable",
    bun: "npm install --global bun",
  },
  complaints: [
    {
      says: /defines "packageManager": "yarn@.*However the current global version of Yarn/,
      problem: "The project needs a newer Yarn than the one that is installed.",
      cure: "npm install --global corepack && corepack enable",
    },
  ],
  interpreters: /^(node|tsx|ts-node|deno|bun)$/,
  launchers: ["npx", "bunx"],
  shellRunners: ["npx", "npm", "pnpm"],
  publishing: [
    ...["npm", "pnpm", "yarn", "bun", "deno", "jsr", "lerna", "changeset"].map((tool) => `${tool} publish`),
    "npm unpublish",
  ],
  packageFolder: /^.*?\/node_modules(?=\/)/,
  packageMarks: ["package.json"],
  toolVariables: /^(VOLTA_HOME|NODENV_ROOT|NVM_DIR)$/,

  launcherVariables: /^(npm_(package_|lifecycle_|command$|config_(local_prefix|prefix|yes|call|package)$)|INIT_CWD$)/,

  hosts: [
    ...["registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
    // node-gyp fetches Node's headers, and the test tools fetch their browsers.
    ...["nodejs.org", "cdn.playwright.dev", "playwright.download.prss.microsoft.com"],
    ...["download.cypress.io", "cdn.cypress.io", "binaries.prisma.sh"],
  ],
  // Chromium and Firefox look for updates, and Next.js reports its use.
  chatter:
    /^(clients\d\.google\.com|android\.clients\.google\.com|.+\.gvt1\.com|(update|safebrowsing|content-autofill|optimizationguide-pa)\.googleapis\.com|.+\.(services|telemetry)\.mozilla\.(com|org)|detectportal\.firefox\.com|telemetry\.nextjs\.org)$/,
  caches: [
    ...[".npm", ".local/share/pnpm/store", ".cache/pnpm", ".cache/yarn", ".yarn/berry", ".bun/install/cache"],
    ...[".cache/node", ".cache/node-gyp", ".cache/deno", ".cache/ms-playwright", ".cache/Cypress", ".cache/puppeteer"],
  ],
  macCaches: [
    "Library/pnpm/store",
    ...["pnpm", "Yarn", "node", "node-gyp", "deno", "ms-playwright", "Cypress"].map((name) => `Library/Caches/${name}`),
  ],
  settings: [
    { name: ".npmrc", variables: ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"] },
    { name: ".yarnrc" },
    { name: ".yarnrc.yml", credentialKeys: /^npmAuthIdent$/ },
    { name: ".bunfig.toml" },
    { name: ".config/pnpm/rc" },
    { name: "Library/Preferences/pnpm/rc" },
  ],
  otherSettings: [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "/etc/npmrc",
    "/usr/etc/npmrc",
    "/usr/local/etc/npmrc",
  ],
  variables: /^(NPM|NODE_AUTH|YARN|PNPM|BUN|COREPACK)(_|$)/i,
  movesTheHome: /^(COREPACK_HOME|PNPM_HOME|(npm_config|YARN)_(cache|store)(_dir|_folder)?)$/i,
  publicVariables: /^((NEXT|NUXT|EXPO)_PUBLIC|VITE|REACT_APP|VUE_APP|GATSBY|NG_APP|STORYBOOK)_/,
  variablesInside({ proxyPort, node }): Record<string, string> {
    if (!proxyPort) return {};
    const proxy = `http://127.0.0.1:${proxyPort}`;
    return {
      // Yarn 2 and later read only their own variables.
      YARN_HTTP_PROXY: proxy,
      YARN_HTTPS_PROXY: proxy,
      // Node obeys the usual ones if it is asked to. Before Node 24, that prints a warning at every start.
      ...(node >= 24 && { NODE_USE_ENV_PROXY: "1" }),
    };
  },
};
