// What forge knows of a language and its package managers. Each has one file in this folder, which is mostly data.

/** A file in which a person sets up a package manager. */
export interface SettingsPlace {
  /** Its usual path in a home. */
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

export interface Ecosystem {
  /** Where its packages come from. */
  hosts: string[];
  /** Hosts that anybody can upload to, which only a project with this manifest gets. */
  sharedHosts?: { manifest: string; hosts: string[] };
  /** Hosts that its tools call unasked, and do well without. They are refused, and nobody is told. */
  chatter?: RegExp;
  /** Folders of the home that last from one worktree to the next. All in them is checked against a lock file, or named by its content. */
  caches: string[];
  macCaches: string[];
  settings: SettingsPlace[];
  /** Files that can name a registry, in the project's root or by an absolute path. */
  otherSettings: string[];
  /** Its package managers' variables, which can name a registry or hold a credential. */
  variables: RegExp;
  /** Variables that would send a tool past the private home, to a folder that it cannot write. */
  movesTheHome?: RegExp;
  /** Variables whose values a build hands to every visitor. */
  publicVariables?: RegExp;
  /** What its tools need to be told in the sandbox, besides the usual variables. */
  variablesInside?(inside: Inside): Record<string, string>;
  /** The lines that its tools print only because of those variables. */
  noise?: RegExp;
}
