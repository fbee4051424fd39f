import { posix } from "node:path";
import type { Ecosystem, Folder, Step, Way } from "./ecosystem.ts";
import { anyOf, ciSteps, command, inTurn, isKnownWord, parsed, sharedOptions, shellQuote } from "./shared.ts";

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
  /\b(turbo|lerna|nx|wsrun|moon|rush|workspaces foreach|workspaces run)\b| (-r|--recursive|-ws|--workspaces)\b(?!.* (--filter|-F)[ =][\w@/-]+( |$))| (--filter|-F)[ =]\S*(\*|\.\.\.)/;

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
  return [named ?? test].find((name) => name && name !== "env" && !Object.hasOwn(scriptsIn(manifest), name));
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
  name === "test" && run !== "bun run" ? run.replace("run", name) : `${run} ${shellQuote(name)}`;

const knownMembers = new WeakMap<Folder, string[]>();

/** The manifests of a workspace's packages. Each of them asks again. */
function membersOf(folder: Folder): string[] {
  const members = knownMembers.get(folder) ?? findMembers(folder);
  knownMembers.set(folder, members);
  return members;
}

function findMembers(folder: Folder): string[] {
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

/** The runners that can wait for changes: how that looks, and the option that has them run once. Some may be told so in a file. */
const WATCHERS = [
  { watches: /\bjest\b.* --watchAll(?!=false| false)(?!.*--watchAll[= ]false)/, once: "--watchAll=false" },
  { watches: /\bjest\b.* --watch(?![\w-]|=false| false)(?!.*--watch[= ]false)/, once: "--watch=false" },
  {
    watches: /(?<!CI=(true|1) .*)\b(react-scripts|craco|react-app-rewired) test\b(?!.*(--watchAll[= ]false|CI=true))/,
    once: "--watchAll=false",
  },
  { watches: /\bvitest(?! run\b)( watch| dev|.* (-w|--watch))(?= |$)(?! false|.* --run\b)/, once: "--run" },
  { watches: /\bmocha\b.* (-w|--watch)(?= |$)(?!.* --no-watch)/, once: "--no-watch" },
  { watches: /\bng test\b(?!.* (--watch[= ]false|--no-watch))/, once: "--watch=false", isUnsure: true },
  {
    watches:
      /(?<![\w./-])(ava|tap|tsc)( .*)? (-w|--watch)(?= |$)(?! false)|\b(node|tsx|bun|deno)( test)?( -\S+)* --watch(?= |$)|^(npx )?nodemon /,
  },
];

const watcherOf = (folder: Folder, line: string) =>
  WATCHERS.find(({ watches }) =>
    folder.steps(line).some(({ text, isConditional }) => !isConditional && watches.test(text)),
  );

const NEEDS_A_BROWSER = /\b(playwright test|cypress (run|open)|wdio|nightwatch|testcafe|detox)\b/;
/** Started in the root with no path, these find the tests of every package. */
const FINDS_ALL_TESTS = /\b(jest|vitest( run)?|bun test|node --test)( -\S+( \d+%?)?)*$|\bpackages\//;
const IS_TEST_SCRIPT = /^(tests?|spec|unit)($|[:_-])|[:_-]tests?$|cypress|e2e/;
/** A name such as deploy:test may only say where something goes. */
const RUNS_A_RUNNER =
  /(?<![\w.-])(jest|vitest|mocha|ava|tap|jasmine|uvu|karma)(?= |$)|\b(node .*--test|(ng|bun|deno|react-scripts) test)\b/;
const RUNS_TESTS = anyOf(
  RUNS_A_RUNNER,
  /\b(p?npm|yarn|bun|turbo|lerna)( (?!install|add|i )\S+)* (t|tests?([:_-]\S+)?)(?= |$)/,
);
/** A script with such a word in its name is never run for its tests. */
const HAS_EFFECTS = /\b(deploy|publish|release|push|docker|migrate|reset|seed|start|serve)\b/;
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
    /e2e|browser|cypress/.test(name) || stepsOf(name).some(({ text }) => NEEDS_A_BROWSER.test(text));
  const runsARunner = (name: string) => stepsOf(name).some(({ text }) => RUNS_A_RUNNER.test(text));
  const onlyTests = (name: string) =>
    name === "test" || (!HAS_EFFECTS.test(name) && (runsARunner(name) || /^(tests?|spec|unit)\b/.test(name)));
  const unattended = all.filter(
    (name) => onlyTests(name) && !needsBrowser(name) && !watcherOf(folder, runScript(manager, name)),
  );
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

/** With the options that have it run once, and without a window. npm passes on only what stands after two dashes. */
function unattendedCommand(folder: Folder, manager: Manager, name: string): string {
  const line = runScript(manager, name);
  const withOptions = (...options: string[]) =>
    command(line, options.length > 0 && line.startsWith("npm") && "--", options);
  const ofCi = sharedOptions(
    folder.ciJobs.flat().filter((step) => isRunIn(name, [step])),
    ["--browsers="],
  );
  const once = watcherOf(folder, line)?.once;
  return once && !watcherOf(folder, withOptions(once)) ? withOptions(...ofCi, once) : withOptions(...ofCi);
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

const BUILDS =
  /^(p?npm|yarn|bun)( -\S+)*( run)? (build|compile|generate|codegen)(?!\S*(docs?|docker|storybook))(:\S+)?( |$)/;

/** What has to be built before the tests. Where CI tests without a build, none is needed. */
function buildCommands(
  folder: Folder,
  manager: Manager,
  members: readonly string[],
  testSteps: readonly Step[],
): string[] {
  const isBuild = ({ text, words, isInner }: Step) => !isInner && BUILDS.test(text) && words.every(isKnownWord);
  const ofJobs = folder.ciJobs.flatMap((steps) => {
    const last = steps.findLastIndex(({ text }) => RUNS_TESTS.test(text));
    return last < 0 ? [] : [steps.slice(0, last).filter(isBuild)];
  });
  const ofCi = (ofJobs.toSorted((a, b) => b.length - a.length)[0] ?? []).map(({ words }) =>
    command(words.map(shellQuote)),
  );
  const hasScript = Boolean(folder.data<Manifest>("package.json").scripts?.build);
  const all = ofJobs.length === 0 && hasScript ? [runScript(manager, "build")] : [...new Set(ofCi)];
  const due = isRunIn("build", testSteps) ? all.filter((line) => !line.endsWith(" build")) : all;
  const generates = due.some((line) => /generate|codegen/.test(line));
  return due.length > 0 && (generates || importsBuiltFiles(folder, members)) ? due : [];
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

/** The project's own test scripts, and those that are left out. */
function ownTests(folder: Folder, manager: Manager): { test?: string; steps: Step[]; further: string[] } {
  const scripts = testScriptsOf(folder.data<Manifest>("package.json"));
  const chosen = chooseScripts(folder, manager, scripts);
  const usesBunsRunner = () =>
    manager === MANAGERS.bun &&
    membersOf(folder).length === 0 &&
    folder.matching(["**/*{.,_}{test,spec}.{js,ts}*"]).length > 0;
  const ofScripts = inTurn(chosen.map((name) => unattendedCommand(folder, manager, name)));
  const test = ofScripts ?? (usesBunsRunner() ? "bun test" : undefined);
  const steps = folder.steps(test ?? "");
  const callsAChosenOne = (name: string) => chosen.some((one) => isRunIn(one, folder.steps(runScript(manager, name))));
  const isFurther = (name: string) => !IS_VARIANT.test(name) && !isRunIn(name, steps) && !callsAChosenOne(name);
  return { test, steps, further: scripts.filter(isFurther) };
}

/** How a workspace's packages are tested, given what the root's own test command runs. Those not covered are projects themselves. */
function membersTests(folder: Folder, manager: Manager, steps: readonly Step[]) {
  const members = membersOf(folder);
  const fansOut = steps.some(({ text }) => RUNS_PACKAGES.test(text));
  const findsAll =
    steps.some(({ text }) => FINDS_ALL_TESTS.test(text)) || (fansOut && !isRunIn("test", steps.slice(1)));
  if (findsAll) return { covered: members };

  const test = !fansOut && canTestAll(folder, members) ? manager.testAll : undefined;
  // A command for all packages runs only their script called test.
  const hasOnlyOtherScripts = (path: string) => {
    const scripts = testScriptsOf(folder.data<Manifest>(path));
    return scripts.length > 0 && !scripts.includes("test");
  };
  const runsPackages = fansOut || steps.some(({ text }) => IS_FOR_OTHER_PACKAGES.test(text));
  const scripts = runsPackages ? members.flatMap((path) => folder.data<Manifest>(path).scripts?.test ?? []) : [];
  return {
    test,
    covered: fansOut || test ? members.filter((path) => !hasOnlyOtherScripts(path)) : [],
    allNeedABrowser: scripts.length > 0 && scripts.every((script) => NEEDS_A_BROWSER.test(String(script))),
  };
}

function installCommand(folder: Folder, manager: Manager, isLocked: boolean): string | undefined {
  const { dependencies, devDependencies } = folder.data<Manifest>("package.json");
  if (!isLocked && !dependencies && !devDependencies && membersOf(folder).length === 0) return undefined;
  const ofCi = manager === NPM ? ciSteps(folder, /^npm (ci|i|install)( -(?!g|-global)\S+)*$/) : [];
  return command(
    isLocked ? manager.install : manager.installUnlocked,
    sharedOptions(ofCi, ["--legacy-peer-deps", "--force"]),
  );
}

async function ways(folder: Folder): Promise<Way[]> {
  if (!folder.has("package.json")) return [];
  const pathFrom = (outer: Folder) => posix.relative(`/${outer.path}`, `/${folder.path}/package.json`);
  const workspace = folder.above.find((outer) => membersOf(outer).includes(pathFrom(outer)));
  const { manager, isLocked } = await managerOf(workspace ?? folder);
  const own = ownTests(folder, manager);
  const members = membersTests(folder, manager, own.steps);
  const needsBrowser = members.allNeedABrowser || own.steps.some(({ text }) => NEEDS_A_BROWSER.test(text));
  return [
    {
      setup: inTurn(
        !workspace && installCommand(folder, manager, isLocked),
        buildCommands(folder, manager, membersOf(folder), own.steps),
      ),
      test: inTurn(own.test, members.test),
      inCi: RUNS_TESTS,
      covers: members.covered,
      isOwnScript: true,
      drawback: needsBrowser ? "it needs a browser" : undefined,
      leftOut: own.further.map((name) => [name, "further test scripts of package.json"]),
      installsHooks: /"(husky|lefthook|simple-git-hooks|lint-staged)"/.test(folder.text("package.json")),
    },
  ];
}

export const javascript: Ecosystem = {
  name: "JavaScript",
  manifests: { "package.json": LOCK_FILES },
  ways,
  runsTests: RUNS_TESTS,
  watches: anyOf(...WATCHERS.flatMap(({ watches, isUnsure }) => (isUnsure ? [] : watches))),
  scripts: {
    file: "package.json",
    runner: RUNS_SCRIPTS,
    behind: scriptsBehind,
    lacks: missingScript,
  },
  installSettings: /(^|\/)(pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|\.pnpmfile\.cjs)$|\.(patch|prisma|tgz)$/,
  dependencies: /^(node_modules|bower_components|\.yarn|\.pnp\..+|\.husky)$/,
  programFolders: ["node_modules/.bin"],
  output: /^(node_modules|\.nyc_output|\.turbo|\.next|\.eslintcache|.*\.tsbuildinfo)$/,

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
      says: /browserType\.launch: Executable doesn't exist/,
      problem: "Playwright's browser is not installed.",
      cure: "End setup with: npx playwright install chromium",
    },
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
