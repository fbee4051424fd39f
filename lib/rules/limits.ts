/** Each is far above real use. Past one, forge refuses at once instead of slowing down. */
export const LIMITS = {
  handFileBytes: 1024 * 1024,
  recordBytes: 8 * 1024 * 1024,
  importBytes: 64 * 1024 * 1024,
  yamlDepth: 20,
  yamlAliases: 100,
  globLength: 500,
  globStars: 10,
  globAlternatives: 256,
  commandDepth: 500,
  commandLength: 256 * 1024,
  guardEventBytes: 16 * 1024 * 1024,
  agentOutputBytes: 64 * 1024 * 1024,
  /** Kept of a command's output, half from its start and half from its end. */
  checkOutputBytes: 8 * 1024 * 1024,
  /** Of all that is packed in one changed file. An archive past one of these counts as one that cannot be searched. */
  unpackedBytes: 512 * 1024 * 1024,
  archiveDepth: 8,
  /** GitHub refuses a larger file. */
  committedFileBytes: 100 * 1024 * 1024,
  /** Of the logs in .git/forge/logs. The oldest go first. */
  logBytes: 256 * 1024 * 1024,
  /** Of the diffs that one command reads for showing. */
  shownDiffBytes: 256 * 1024 * 1024,
  /** Of a diff in a prompt. The reviewer can read the rest in the worktree. */
  promptDiffBytes: 400 * 1024,
} as const;
