import { posix } from "node:path";
import type { Ecosystem, Folder, PersonsMachine, Step, Way } from "./ecosystem.ts";
import {
  anyOf,
  ciSteps,
  command,
  inTurn,
  isKnownWord,
  optionValue,
  sharedOptions,
  shellQuote,
  withOldSections,
} from "./shared.ts";

/** What an environment of tox's says, under the names that it has in TOML. */
interface ToxEnvironment {
  commands?: unknown[][];
  deps?: string[];
  extras?: string[];
  dependency_groups?: string[];
}

interface Pyproject {
  project: { "optional-dependencies"?: object };
  "build-system": object;
  "dependency-groups": Record<string, unknown[]>;
  tool: {
    poetry?: { group?: object };
    uv?: { workspace?: object; conflicts?: unknown };
    tox?: { env_run_base?: ToxEnvironment; legacy_tox_ini?: string };
  };
}

const MANIFESTS = {
  "pyproject.toml": ["uv.lock", "poetry.lock", "pdm.lock"],
  Pipfile: ["Pipfile.lock"],
  "setup.py": [],
  "setup.cfg": [],
  "requirements.txt": [],
  "requirements-*.txt": [],
  "*-requirements.txt": [],
  "pytest.ini": [],
  "tox.ini": [],
  "manage.py": [],
};

const PYTEST = /(?<![\w.-])(?<!(install|add|--with) .*)py\.?test(?= |$)|--with \S+ .*\bpytest(?= |$)/;
const UNITTEST = /-m unittest\b/;
const DJANGO = /\b(manage\.py|django-admin) test\b|-m django test\b/;
const RUNNER = anyOf(PYTEST, UNITTEST, DJANGO);

// tox. Its commands run in the worktree's virtualenv, since tox itself would install everything again for each check.

/** The lines of a key under `[testenv]`. Those that hold only for some environments are left out, unless they name an extra. */
function toxLines(ini: string, key: string): string[] {
  const section = ini.split(/^(?=\[)/m).find((text) => text.startsWith("[testenv]")) ?? "";
  const value = new RegExp(`^${key}[ \\t]*[=:](.*(\\n([ \\t#].*|$))*)`, "m").exec(section)?.[1] ?? "";
  const lines = value.replaceAll("\\\n", " ").split("\n");
  return lines
    .map((line) => line.replace(/(^|\s)#.*/, "").trim())
    .map((line) => line.replace(key === "extras" ? /^[\w!,.{}-]+ ?: / : /^![\w.]+ ?: /, ""))
    .filter((line) => line && !/^[\w!,.{}-]+ ?: /.test(line));
}

function toxOf(folder: Folder) {
  const { tox } = folder.data<Pyproject>("pyproject.toml").tool ?? {};
  const table = folder.data<{ env_run_base: ToxEnvironment }>("tox.toml").env_run_base ?? tox?.env_run_base ?? {};
  const ini = tox?.legacy_tox_ini ?? folder.text("tox.ini");
  const inTable = (table.commands ?? []).map((words) =>
    [words]
      .flat()
      .filter((word) => typeof word === "string")
      .map((word) => (/\s/.test(word) ? shellQuote(word) : word))
      .join(" "),
  );
  const lines = [...inTable, ...toxLines(ini, "commands")].map((line) =>
    line
      .replace(
        /\{(toxinidir|tox_root|envsitepackagesdir|env_site_packages_dir|envbindir|env_bin_dir)\}(\/|\{\/\})/g,
        "",
      )
      .replace(/\{posargs:?([^{}]*)\}/g, "$1"),
  );
  const listOf = (key: "deps" | "extras" | "dependency_groups") =>
    [table[key] ?? [], toxLines(ini, key)].flat().filter((entry) => typeof entry === "string");
  return {
    steps: lines.flatMap(folder.steps),
    deps: listOf("deps").map((line) => line.replace(/\{(toxinidir|tox_root)\}\//, "")),
    extras: listOf("extras").flatMap((line) => line.split(/[\s,]+/)),
    groups: listOf("dependency_groups"),
  };
}

// The test command.

/** Of a pytest command, the words that decide which tests run. Those on coverage and reports would need further packages. */
function selectionOf(folder: Folder, step: Step) {
  const args = step.words.slice(step.words.findLastIndex((word) => /(^|\/)py\.?test$/.test(word)) + 1);
  const isValue = (index: number) =>
    /^(-[mkpcon]|--(cov|ignore|deselect|rootdir|cov-config))$/.test(args[index - 1] ?? "");
  const paths = args
    .filter((word, index) => !word.startsWith("-") && !isValue(index))
    .flatMap(
      (word) => [word, `src/${word}`].map((path) => posix.normalize(path).replace(/\/$/, "")).find(folder.has) ?? [],
    );
  const valued = ["-m", "-c", "--ignore", "--deselect", "--import-mode", "--ds"].flatMap((option) => {
    const value = optionValue({ ...step, words: args }, option);
    return value === undefined ? [] : [option, value];
  });
  return {
    paths,
    valued,
    doctests: args.filter((word) => /^--doctest-(modules|glob=)/.test(word) && isKnownWord(word)),
  };
}

/** All that any of these commands selects. */
function pytestArguments(folder: Folder, steps: readonly Step[], testFolders: readonly string[]): string[] {
  const selections = steps.map((step) => selectionOf(folder, step));
  const [first] = selections;
  const sharesOptions = selections.every(({ valued }) => String(valued) === String(first?.valued));
  const doctests = new Set(selections.flatMap((one) => one.doctests));
  const named = selections.flatMap(({ paths }) => paths);
  const namesAll = selections.every(({ paths }) => paths.length > 0);
  // With no path, pytest would look for doctests in every script of the project.
  const forDoctests = doctests.size > 0 && named.length > 0 ? [...named, ...testFolders] : [];
  const paths = new Set(namesAll ? named : forDoctests);
  const outermost = [...paths].filter((path) => ![...paths].some((other) => path.startsWith(`${other}/`)));
  return [...doctests, ...(sharesOptions ? (first?.valued ?? []) : []), ...outermost].map(shellQuote);
}

/** The test files, and whether there are further ones that belong to a project in a folder below. */
function testsOf(folder: Folder): { tests: string[]; hasInnerProjects: boolean } {
  const inner = folder.matching(["*/**/{pyproject.toml,setup.py}"]).map((path) => `${posix.dirname(path)}/`);
  const all = folder.matching(["**/{test*,*_test,*_tests}.py", "{test,tests}/**/*.py"]);
  const isTest = (path: string) => /^\s*(async )?def test|^class \w+\(.*Test/m.test(folder.text(path));
  const tests = all.filter((path) => !inner.some((project) => path.startsWith(project)) && isTest(path));
  return { tests, hasInnerProjects: all.some((path) => inner.some((project) => path.startsWith(project))) };
}

/** unittest goes down only into packages, and a package's relative imports need the folder above it as the top. */
function unittestCommand({ has }: Folder, tests: readonly string[]): string | undefined {
  const start = ["tests", "test"].find((name) => tests.every((path) => path.startsWith(`${name}/`))) ?? ".";
  const isReached = (path: string): boolean =>
    path === start || (has(`${path}/__init__.py`) && isReached(posix.dirname(path)));
  const isFound = (path: string) => posix.basename(path).startsWith("test") && isReached(posix.dirname(path));
  const named = tests.filter((path) => /(^|\/)test[^/]*$|_tests?\.py$/.test(path));
  if (named.length === 0 || !named.every(isFound)) return undefined;
  return command("python -m unittest discover -s", start, start !== "." && has(`${start}/__init__.py`) && "-t .");
}

/** A library has no manage.py, and names its settings in a variable. */
function djangoCommand(folder: Folder, told: readonly Step[]): string {
  const options = sharedOptions(told, ["--settings=", "--exclude-tag=", "--pattern="]);
  if (folder.has("manage.py")) return command("python manage.py test", options);
  const texts = [...told.map(({ text }) => text), folder.text("tox.ini"), folder.text("pyproject.toml")];
  const settings = /DJANGO_SETTINGS_MODULE *= *"?([\w.]+)/.exec(texts.join("\n"))?.[1];
  const isNamed = options.some((option) => option.startsWith("--settings"));
  return command("python -m django test", !isNamed && settings && `--settings=${settings}`, options);
}

/** The runner that CI or tox uses, or else the one that the files ask for. */
function runnerOf(folder: Folder, told: readonly Step[]): string | undefined {
  const { tests, hasInnerProjects } = testsOf(folder);
  const stepsOf = (pattern: RegExp) => told.filter(({ text }) => pattern.test(text));
  const testFolders = [...new Set(tests.map((path) => path.replace(/\/.*/, "")))];
  const args = pytestArguments(folder, stepsOf(PYTEST), testFolders);
  const settings = folder
    .matching([...Object.keys(MANIFESTS), "conftest.py"])
    .map(folder.text)
    .join("\n");
  if (tests.length === 0 && !/--doctest-/.test(`${args} ${settings}`)) return undefined;

  const needsPaths = hasInnerProjects && !args.some(folder.has) && !settings.includes("testpaths");
  const pytest = command("python -m pytest", args, needsPaths && testFolders.map(shellQuote));
  if (stepsOf(PYTEST).length > 0) return pytest;
  // By the custom of Django's libraries, this script sets up what their tests need.
  if (folder.has("runtests.py")) return "python runtests.py";

  const texts = tests.map(folder.text);
  const asksForPytest =
    folder.matching(["pytest.ini", "**/conftest.py"]).length > 0 ||
    [settings, ...texts].some((text) => text.includes("pytest")) ||
    texts.some((text) => /^def test/m.test(text) && !text.includes("unittest"));
  if (stepsOf(DJANGO).length > 0 || (folder.has("manage.py") && !asksForPytest))
    return djangoCommand(folder, stepsOf(DJANGO));
  const usesUnittest =
    stepsOf(UNITTEST).length > 0 || (!asksForPytest && texts.every((text) => /unittest|TestCase/.test(text)));
  return (usesUnittest && unittestCommand(folder, tests)) || pytest;
}

// Installing.

/** Those that are named for tests, or else those that are named for development. */
function forTests(names: readonly string[]): string[] {
  const plain = names.filter((name) => /^test(s|ing)?$/.test(name));
  if (plain.length > 0) return plain;
  const ofTests = names.filter((name) => /(^|[/_-])test(s|ing)?($|[./_-])/.test(name));
  return ofTests.length > 0 ? ofTests : names.filter((name) => /(^|[/_-])dev(elop(ment)?)?($|[./_-])/.test(name));
}

/** CI installs these to build, lint and report, and tests do not import them. */
const NOT_FOR_TESTS =
  /^(pip|wheel|build|twine|uv|poetry|pipenv|pdm|hatch|nox|tox.*|virtualenv|codecov|coveralls|flake8.*|ruff|black|isort|mypy|pylint|pre-commit)(?![\w-])/;

/** What the first job that runs tests has pip install. An option and its value are one entry. */
function installedByCi({ ciJobs }: Folder): string[] {
  const job = ciJobs.find((steps) => steps.some(({ text }) => RUNNER.test(text)));
  const installs = (job ?? []).filter(({ text }) => /\bpip3? install /.test(text));
  const lines = installs.map(({ words }) => words.slice(words.indexOf("install") + 1).join("\n"));
  return lines.flatMap((line) =>
    line.replace(/^(-r|--[\w-]*(requirement|url|group|links|binary|constraint)|-[cfi])\n/gm, "$1 ").split("\n"),
  );
}

function pipSetup(folder: Folder, tox: ReturnType<typeof toxOf>, runner = ""): string | undefined {
  const pyproject = folder.data<Pyproject>("pyproject.toml");
  const asked = [...tox.deps, ...installedByCi(folder)].filter(isKnownWord);
  const lists = folder.matching(["*requirements*.txt", "requirements/*.txt", "{test,tests}/requirements.txt"]);
  const askedLists = asked.flatMap((line) => /^(?:-r|--requirement)[ =]*(?:\.\/)?(\S+)/.exec(line)?.[1] ?? []);
  const requirements = ["requirements.txt", ...(askedLists.length > 0 ? askedLists : forTests(lists))].filter(
    folder.has,
  );

  const offered = Object.keys(pyproject.project?.["optional-dependencies"] ?? {});
  const askedExtras = [...tox.extras, ...asked.flatMap((line) => /^\.\[(.*)\]$/.exec(line)?.[1]?.split(/, */) ?? [])];
  const extras = [...new Set(askedExtras.length > 0 ? askedExtras : forTests(offered))].filter(isKnownWord);
  const isPackage = folder.has("setup.py") || Boolean(pyproject["build-system"] ?? pyproject.project);

  const allGroups = pyproject["dependency-groups"] ?? {};
  // pytest is installed anyway, and a group needs a newer pip than many machines have.
  const groups = (tox.groups.length > 0 ? tox.groups : forTests(Object.keys(allGroups))).filter(
    (name) => !/^\["pytest([<>=~][^"]*)?"\]$/.test(JSON.stringify(allGroups[name] ?? ["pytest"])),
  );
  const named = asked.filter((line) => /^[a-z][\w.[\]-]* *([<>=~!;].*)?$/i.test(line) && !NOT_FOR_TESTS.test(line));
  const packages = new Set([
    ...(isPackage ? [`-e ${shellQuote(extras.length > 0 ? `.[${extras}]` : ".")}`] : []),
    ...requirements.map((file) => `-r ${shellQuote(file)}`),
    ...groups.map((name) => `--group ${shellQuote(name)}`),
    ...named.map(shellQuote),
    ...(runner.includes("pytest") ? ["pytest"] : []),
  ]);
  const install = ".venv/bin/python -m pip install --quiet";
  // The virtualenv sees the system's packages, as a plain python3 would.
  return inTurn(
    "python3 -m venv --system-site-packages .venv",
    "echo '*' > .venv/.gitignore",
    groups.length > 0 && `${install} 'pip>=25.1'`,
    packages.size > 0 && command(install, [...packages]),
  );
}

function ways(folder: Folder): Way[] {
  const { tool, "dependency-groups": groups = {} } = folder.data<Pyproject>("pyproject.toml");
  const tox = toxOf(folder);
  const ofCi = ciSteps(folder, RUNNER);
  const runner = runnerOf(folder, [...ofCi, ...tox.steps]);
  const ofDoctest = [...folder.ciJobs.flat(), ...tox.steps].filter(({ text }) => / -[mb] doctest\b/.test(text));
  const way = (setup: string | undefined, prefix: string, inCi: RegExp): Way => ({
    setup,
    test: runner && prefix + runner,
    inCi,
    programs: ".venv/bin",
    leftOut: ofDoctest.map(({ text }) => [text, "CI or tox runs that too"]),
  });
  const testGroups = (option: string, table: object = {}) =>
    forTests(Object.keys(table)).flatMap((name) => (name === "dev" ? [] : [option, shellQuote(name)]));

  const isWorkspace = (one: Folder) => one.has("uv.lock") && one.data<Pyproject>("pyproject.toml").tool?.uv?.workspace;
  const workspace = !folder.has("uv.lock") && folder.has("pyproject.toml") && folder.above.find(isWorkspace);
  const lacksPytest = runner?.includes("pytest") && !(workspace || folder).text("uv.lock").includes('"pytest"');
  const uvRun = lacksPytest ? "uv run --no-sync --with pytest " : "uv run --no-sync ";
  if (workspace) return [way(undefined, uvRun, /^uv /)];

  const uvSync = command(
    "uv sync --frozen",
    !tool?.uv?.conflicts && "--all-extras",
    Boolean(tool?.uv?.workspace) && "--all-packages",
    testGroups("--group", groups),
  );
  const poetryInstall = command("poetry install --all-extras", testGroups("--with", tool?.poetry?.group));
  const managed = [
    folder.has("uv.lock") && way(uvSync, uvRun, /^uv (sync|run)/),
    (folder.has("poetry.lock") || Boolean(tool?.poetry)) && way(poetryInstall, "poetry run ", /\bpoetry (install|run)/),
    folder.has("pdm.lock") && way("pdm sync --group :all", "pdm run ", /\bpdm (install|sync|run)/),
    folder.has("Pipfile") && way("pipenv install --dev", "pipenv run ", /\bpipenv (install|sync|run)/),
  ].filter((one) => one !== false);
  // Tests may start the project's own programs by name.
  const hasPrograms = folder
    .matching(["pyproject.toml", "setup.{py,cfg}"])
    .some((file) => /\[project\.scripts\]|console_scripts/.test(folder.text(file)));
  const inVirtualenv = hasPrograms ? 'PATH="$PWD/.venv/bin:$PATH" ' : ".venv/bin/";
  const withPip = way(pipSetup(folder, tox, runner), inVirtualenv, /(?<!uv )\bpip3? install (.* )?(-r|-e|\.)/);
  return managed.length === 0 || ciSteps(folder, withPip.inCi).length > 0 ? [...managed, withPip] : managed;
}

// The person's own virtualenv.

const isIn = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

/** The folders of the checkout from which a Python under one of these prefixes imports, because of an editable install. */
function editableFolders({ checkout, namesIn, text }: PersonsMachine, prefixes: readonly string[]): string[] {
  const pathsIn = (folder: string, name: RegExp) =>
    namesIn(folder).flatMap((one) => (name.test(one) ? posix.join(folder, one) : []));
  const pointers = prefixes
    .flatMap((prefix) => pathsIn(posix.join(prefix, "lib"), /^python/))
    .flatMap((library) => pathsIn(library, /^(site|dist)-packages$/))
    .flatMap((site) => pathsIn(site, /\.pth$|^_+editable.*\.py$/));
  const folders = pointers.flatMap((file) => {
    // A .pth file lists folders to search. A finder names each package's own folder.
    if (file.endsWith(".pth")) return text(file).split("\n");
    return [...text(file).matchAll(/'(\/[^']+)'/g)].map(([, path = ""]) => posix.dirname(path));
  });
  return [...new Set(folders.filter((folder) => isIn(checkout, folder)))];
}

/** An active virtualenv gives way to the worktree's own, and the worktree's code comes before any editable install. */
function variablesForWorktrees(machine: PersonsMachine): Record<string, string | undefined> {
  const { env, home, checkout, text } = machine;
  const { PATH = "", PYTHONPATH, VIRTUAL_ENV } = env;
  const folders = PATH.split(":");
  const prefixes = new Set([...folders.map((folder) => posix.dirname(folder)), `${home}/.local`]);
  const editable = editableFolders(
    machine,
    [...prefixes].filter((prefix) => posix.isAbsolute(prefix)),
  );
  const isActive = (folder: string) =>
    (VIRTUAL_ENV !== undefined && isIn(VIRTUAL_ENV, folder)) ||
    (folder === folders[0] &&
      text(posix.join(folder, "../pyvenv.cfg")) !== "" &&
      editableFolders(machine, [posix.dirname(folder)]).length > 0);
  const own = folders.some(isActive) ? [`${checkout}/.venv/bin`] : [];
  const kept = folders.filter((folder) => !isActive(folder) || isIn(checkout, folder));
  const outside = VIRTUAL_ENV && !isIn(checkout, VIRTUAL_ENV) && VIRTUAL_ENV;
  const pointingThere = Object.keys(env).filter((name) => outside && env[name]?.includes(outside));
  return {
    PYTHONPATH: [...editable, ...(PYTHONPATH ? [PYTHONPATH] : [])].join(":") || undefined,
    ...Object.fromEntries(pointingThere.map((name) => [name, undefined])),
    PATH: [...new Set([...own, ...kept])].join(":"),
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    PIPENV_VENV_IN_PROJECT: "1",
  };
}

const withOldTestSections = (before: string, now: string) =>
  withOldSections(/^\[+(tool[.:])?(pytest|coverage|test\])/, before, now);

export const python: Ecosystem = {
  name: "Python",
  manifests: MANIFESTS,
  ways,
  runsTests: anyOf(RUNNER, /(?<![\w.-])(?<!install .*)([tn]ox|runtests\.py)(?= |$)/),
  watches: /(?<![\w.-])(ptw|pytest-watch(er)?)(?= |$)|\bpytest .*--looponfail/,
  installSettings: /requirements[^/]*(\/[^/]*)?\.(txt|in)$|(^|\/)setup\.(py|cfg)$|\.whl$/,
  dependencies: /^(\.?venv|\.tox|__pycache__|.+\.egg-info)$/,
  programFolders: [".venv/bin"],
  output: /^(\.(pytest|mypy|ruff)_cache|__pycache__|\.hypothesis|\.tox|\.coverage|htmlcov|.+\.(pyc|egg-info))$/,

  runnerSettings: [
    "{conftest.py,sitecustomize.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,noxfile.py}",
    ".coveragerc*",
  ],
  withOldTestSettings: { "pyproject.toml": withOldTestSections, "setup.cfg": withOldTestSections },
  silencesOthers: /os\._exit/,
  errorLine: /^E {2,}/,

  tools: {
    python3: "Install Python 3.",
    python: "Write python3, or install a package such as Debian's python-is-python3.",
    uv: "pipx install uv",
    poetry: "pipx install poetry",
    pdm: "pipx install pdm",
    pipenv: "pipx install pipenv",
    tox: "pipx install tox",
  },
  complaints: [
    {
      says: /ensurepip is not\s+available/,
      problem: "Python's venv module is not installed.",
      cure: "On Debian and Ubuntu: sudo apt install python3-venv",
    },
  ],
  interpreters: /^python[\d.]*$/,
  launchers: ["uv", "uvx"],
  publishing: [...["poetry", "uv", "flit", "hatch", "pdm"].map((tool) => `${tool} publish`), "twine upload"],
  fixedLinks: /(^|\/)bin\/python[^/]*$/,
  packageMarks: ["pyproject.toml"],
  toolVariables: /^(PYENV_ROOT|VIRTUAL_ENV|PIP_FIND_LINKS|UV_FIND_LINKS)$/,

  launcherVariables: /^(VIRTUAL_ENV|_OLD_VIRTUAL_)/,
  outputVariables: /^(UV_PROJECT_ENVIRONMENT|PIP_(TARGET|PREFIX)|PYTHONPYCACHEPREFIX)$/,
  variablesForWorktrees,

  hosts: ["pypi.org", "pypi.python.org", "files.pythonhosted.org"],
  caches: [
    ...[".cache/pip", ".cache/uv", ".local/share/uv/python", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts"],
    ".cache/pre-commit",
  ],
  fixedCaches: [".cache/pre-commit"],
  macCaches: ["Library/Caches/pip", "Library/Caches/pypoetry/cache", "Library/Caches/pypoetry/artifacts"],
  settings: [
    { name: ".config/pip/pip.conf", variables: ["PIP_CONFIG_FILE"] },
    { name: ".pip/pip.conf" },
    { name: "Library/Application Support/pip/pip.conf" },
    { name: ".config/uv/uv.toml", variables: ["UV_CONFIG_FILE"] },
    { name: ".config/pypoetry/config.toml" },
    { name: ".config/pypoetry/auth.toml", onlyCredentials: true },
    { name: "Library/Application Support/pypoetry/auth.toml", onlyCredentials: true },
  ],
  otherSettings: ["uv.toml", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"],
  variables: /^(PIP|UV|POETRY)(_|$)/i,
  movesTheHome: /^(PRE_COMMIT_HOME|(PIP|UV|POETRY)_CACHE_DIR)$/i,
};
