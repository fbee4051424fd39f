// What forge knows of a language and its package managers. Each has one file in this folder, which is mostly data.

/** A file in which a person sets up a package manager. */
export interface SettingsPlace {
  /** Its usual path in a home. One that ends in a slash stands for each file in that folder. */
  name: string;
  /** Variables that name the file, where it is somewhere else. */
  variables?: string[];
  /** A variable that names the first folder of its path, where that is somewhere else. */
  folderVariable?: string;
  /** There is nothing in it to show once its credentials are out. */
  onlyCredentials?: boolean;
  /** Keys that hold a credential, though their names do not say so. */
  credentialKeys?: RegExp;
  /** For a file that does not name the person's proxy by a key such as `proxy`: the text that does, and its URL. */
  proxy?: { pattern: RegExp; urlIn(text: string): string | undefined };
}

/** Whether the project has a file that the glob matches, with the pattern in it if one is given. */
export type Has = (glob: string, pattern?: RegExp) => boolean;

/** An entry in a tool's own YAML or JSON config. */
export interface Setting {
  kind: "setting";
  /** The names that the config can have, in the order in which the tool looks for them. */
  files: string[];
  key: string[];
  /** What the key holds: a list, a text with one entry to a line, or a regular expression. */
  form: "list" | "lines" | "pattern";
  entry: string;
  /** A config that means the same as none. Without this, forge makes no config. */
  starter?: string;
  /** Matches a config whose meaning would change if it gained the key. */
  unsafeIf?: RegExp;
  /** What else a person can do, where forge leaves the edit to them. */
  otherwise?: string;
}

/** How a tool is told to skip .forge/. The earlier ways disturb a project less. */
export type Skip =
  | { kind: "own-file"; file: string; text: string }
  | { kind: "ignore-file"; file: string }
  | Setting
  | { kind: "by-hand"; step: string };

export interface Linter {
  name: string;
  /** Whether the project runs it in a way that looks into .forge/. */
  isUsed(has: Has): boolean;
  /** Globs of files that `skip` does not edit. If one of them names .forge, the person has seen to it. */
  toldIn?: string[];
  skip: Skip;
}

/** A command's surroundings in the sandbox. */
export interface Inside {
  env: Readonly<Record<string, string | undefined>>;
  home: string;
  tmp: string;
  isMac: boolean;
  /** The major version of the Node that runs forge, which is most likely the project's too. */
  node: number;
  /** The port of forge's proxy on 127.0.0.1. There is none on the machine's own network. */
  proxyPort?: number;
}

/** One simple command, out of a CI file, a script or a setting. */
export interface Step {
  /** Where it runs, from the repository's root, which is "". */
  folder: string;
  /** The program and its arguments. A word whose value is not known holds a dollar sign. */
  words: string[];
  /** Its variables and its words, on one line. */
  text: string;
  /** It stands in a script that another step runs. */
  isInner?: boolean;
  /** Whether it runs depends on a condition. */
  isConditional?: boolean;
}

/** A folder of the repository. It holds only what git does not ignore. */
export interface Folder {
  /** From the repository's root, which is "". */
  path: string;
  absolutePath: string;
  /** The folders that it lies in, the nearest first. */
  above: Folder[];
  /** The jobs of the project's CI, each with those of its steps that run here, and the steps of the scripts behind them. */
  ciJobs: Step[][];
  /** Whether there is such a file or folder. */
  has(path: string): boolean;
  isExecutable(path: string): boolean;
  /** The files at any depth that match. */
  matching(globs: readonly string[]): string[];
  /** A file that is missing is empty. */
  text(path: string): string;
  /** A file of JSON, TOML or YAML. One that is missing is empty, and one that is broken throws. */
  data<Value>(path: string): Partial<Value>;
  /** The simple commands of a shell text that runs here, and those of the scripts behind them. */
  steps(command: string): Step[];
}

/** One way to install and test the project in a folder. Its commands run in that folder. */
export interface Way {
  setup?: string;
  /** There is none if the project has no tests. */
  test?: string;
  /** Matches a step with which CI takes this way. */
  inCi: RegExp;
  /** Globs of the manifests below, of the same ecosystem, whose tests it runs too. */
  covers?: string[];
  /** Where `setup` puts programs that the project's scripts expect on PATH. */
  programs?: string;
  /** Its test command is one that the project has written, which a command that merely calls it does not replace. */
  isOwnScript?: boolean;
  /** It has no code of its own to test, so it most likely runs the tests of another ecosystem in its folder. */
  isWrapper?: boolean;
  /** Why it may not run unattended. It is then taken only if the repository has no other tests. */
  drawback?: string;
  /** Tests of the project that it does not run, each with the reason. */
  leftOut?: [what: string, why: string][];
  /** Its packages include the repository's commit hooks, so it is installed even if it has no tests. */
  installsHooks?: boolean;
}

/** A file of named commands, such as package scripts or the rules of a makefile. */
export interface Scripts {
  file: string;
  /** Matches a command that may run some of them. */
  runner: RegExp;
  /** The shell texts that this command has run, without those that they run in turn. */
  behind(command: string, file: string): string[];
  /** The script that the command asks for, if the file has none of that name. */
  lacks?(command: string, file: string): string | undefined;
}

/** What may be read of the person's machine. Whatever cannot be read is empty. */
export interface PersonsMachine {
  env: Readonly<Record<string, string | undefined>>;
  home: string;
  checkout: string;
  namesIn(folder: string): string[];
  text(file: string): string;
}

/** Patterns of names and paths are globs, as in a card. */
export interface Ecosystem {
  name: string;

  // Its projects.

  /** The files that make a folder a project, each with the lock files that are made from it. */
  manifests?: Record<string, string[]>;
  /** The ways in which a folder with a manifest could be tested, the likeliest first. The project's CI decides. */
  ways?(folder: Folder): Way[] | Promise<Way[]>;
  /** Matches a step that runs tests. */
  runsTests?: RegExp;
  /** Matches a step that waits for changes, and so never ends. */
  watches?: RegExp;
  scripts?: Scripts;
  /** Matches the paths of the files that decide what is installed, besides a lock file and its manifest. */
  installSettings?: RegExp;
  /** Matches the names of what its package managers make in a project. */
  dependencies?: RegExp;
  /** Folders of a project in which they put programs. */
  programFolders?: string[];
  /** Matches the names of files and folders that only a build makes, and that nobody would choose for their own. */
  output?: RegExp;
  /** Formatters and linters that would find fault with forge's own files. */
  linters?: Linter[];

  // Its tests.

  /** Test files whose names follow no convention that languages share. */
  testFiles?: string[];
  /** The names of files that do nothing but say how tests are run. */
  runnerSettings?: string[];
  /** Manifests that also say how tests are run. Each gives its new text with what it said of that before, if that differs. */
  withOldTestSettings?: Record<
    string,
    (before: string, now: string, commands: readonly string[]) => string | undefined
  >;
  /** With this in it, a new test file can keep the old tests from running, or from failing. */
  silencesOthers?: RegExp;
  /** Matches a line with which its tools begin to describe a failure, in a way of their own. */
  errorLine?: RegExp;

  // Its programs.

  /** By program, how a person gets it. */
  tools?: Record<string, string>;
  /** Failures that come from the machine, each with its cure. */
  complaints?: { says: RegExp; problem: string; cure: string }[];
  /** Matches the programs that run the file that they are given. */
  interpreters?: RegExp;
  /** Programs that fetch the package that they are given, and run it. */
  launchers?: string[];
  /** Programs that hand the value of their option -c to a shell. */
  shellRunners?: string[];
  /** Programs that execute a file which their command does not name. */
  impliedFiles?: Record<string, string>;
  /** Commands that publish, which no agent may run. */
  publishing?: string[];
  /** Matches the path of a link that has to stay one, since its program finds the rest of itself from where it really is. */
  fixedLinks?: RegExp;
  /** In the path of an installed program, matches the folder that also holds the packages which it loads. */
  packageFolder?: RegExp;
  /** Files that mark the top of a program which runs from its source. */
  packageMarks?: string[];
  /** Matches the variables that say where a toolchain is. */
  toolVariables?: RegExp;
  /** Paths of the home in which a program on PATH finds the rest of itself, with nothing that points there. */
  homeTools?: string[];
  /** Names of folders that hold credentials beside their `bin`. */
  privateFolders?: string[];

  // Its surroundings in a worktree.

  /** Matches the variables with which its tools point at the place that they were started in. */
  launcherVariables?: RegExp;
  /** Matches the variables that would have all the worktrees build into one folder. */
  outputVariables?: RegExp;
  /** Variables to set or to take away. A path in the checkout then leads to the same place in the worktree. */
  variablesForWorktrees?(machine: PersonsMachine): Record<string, string | undefined>;

  // Its packages, in the sandbox.

  /** Where its packages come from. */
  hosts?: string[];
  /** Hosts that anybody can upload to, which only a repository with a file of this name gets. */
  sharedHosts?: { file: string; hosts: string[] };
  /** Hosts that its tools call unasked, and do well without. They are refused, and nobody is told. */
  chatter?: RegExp;
  /** Folders of the home that last from one worktree to the next. They hold only what can be fetched or built again. */
  caches?: string[];
  macCaches?: string[];
  /** Those of its caches that hold their own real path, and so do not work as a copy in another place. */
  fixedCaches?: string[];
  /** The name of the file that marks a folder in its caches as built here. A fresh clone could not download that. */
  marksOwnBuild?: string;
  settings?: SettingsPlace[];
  /** Files that can name a registry, in the project's root or by an absolute path. */
  otherSettings?: string[];
  /** Its package managers' variables, which can name a registry or hold a credential. */
  variables?: RegExp;
  /** Variables that would send a tool past the private home, to a folder that it cannot write. */
  movesTheHome?: RegExp;
  /** Variables whose values a build hands to every visitor. */
  publicVariables?: RegExp;
  /** What its tools need to be told in the sandbox, besides the usual variables. */
  variablesInside?(inside: Inside): Record<string, string>;
  /** The lines that its tools print only because of those variables. */
  noise?: RegExp;
}
