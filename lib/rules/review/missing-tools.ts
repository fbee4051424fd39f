// Telling from a command's output that the machine lacks something, and what cures that.

import { ECOSYSTEMS, lookUp } from "../../ecosystems/all.ts";
import { unique } from "../lists.ts";

/** How the shells, env, make and the hooks of hook managers say that there is no such program. */
const NO_SUCH_PROGRAM = [
  /(?:^|: )([\w.+-]+): command not found$/gim,
  /(?:^\S*sh|: (?:line )?\d+|: exec): ([\w.+-]+): not found$/gm,
  /command not found: ([\w.+-]+)/g,
  /^(?:\S*\benv|g?make(?:\[\d+\])?): ['‘]?([\w.+-]+)['’]?: No such file/gm,
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/g,
  /^Can(?:'|no)t find ([\w-]+)(?: in PATH|,)/gm,
];

export const missingPrograms = (output: string): string[] =>
  unique(NO_SUCH_PROGRAM.flatMap((pattern) => [...output.matchAll(pattern)].map(([, name = ""]) => name)));

export const installCure = (program: string): string =>
  lookUp(({ tools }) => tools, program) ??
  `Install ${program}, or have setup do so if it is one of the project's packages.`;

export const knownComplaint = (output: string) =>
  ECOSYSTEMS.flatMap(({ complaints = [] }) => complaints).find(({ says }) => says.test(output));

/** What a tool in watch mode prints last. A test's name does not count. */
export const SAYS_WATCHING =
  /^(?!\s*(✓|✔|ok\b|#))(.*\b(watching|waiting) for (file )?changes\W*|.*press \S+ to (quit|show help).*|watch usage.*(\n.*›.*)*|completed running .*)\s*$(?![\s\S])/im;
