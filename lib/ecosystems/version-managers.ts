import type { Ecosystem } from "./ecosystem.ts";

/** The tools that pick a toolchain for a folder, in any language. */
export const versionManagers: Ecosystem = {
  name: "version managers",
  installSettings: /(^|\/)(\.tool-versions|\.[a-z]+-version|\.?mise\.toml)$/,

  complaints: [
    {
      says: /\.envrc is blocked/,
      problem: "direnv keeps the folders that you have allowed in your home folder, and no worktree is among them.",
      cure: "Begin setup with: direnv allow",
    },
  ],
  toolVariables: /^(ASDF|ASDF_DATA|MISE_DATA)_DIR$/,
  homeTools: [".local/share/mise", ".config/mise", ".asdf", ".tool-versions"],

  launcherVariables: /^(DIRENV_|__MISE_)/,
  // mise trusts a project by its path. A worktree's code is run anyway, so its settings can do nothing more.
  variablesForWorktrees: ({ env, checkout }) => ({
    MISE_TRUSTED_CONFIG_PATHS: [checkout, env.MISE_TRUSTED_CONFIG_PATHS ?? []].flat().join(":"),
  }),
};
