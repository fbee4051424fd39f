// What forge's children may see.
import { delimiter, join } from "node:path";
import { cleanEnvironment, gitConfig } from "../git/git.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { isInside } from "../os/files.ts";

/** What npm and npx set to point at the project that they were started in. */
const LAUNCHER =
  /^(npm_(package_|lifecycle_|command$|config_(local_prefix|prefix|yes|call|package)$)|INIT_CWD$|OLDPWD$|CLAUDECODE$|CLAUDE_PROJECT_DIR$)/;

const CREDENTIALS =
  /^(SSH_AUTH_SOCK|SSH_ASKPASS|GIT_ASKPASS|GIT_SSH|VSCODE_GIT_\w+|(GH|GITHUB|GITLAB|GL|GLAB|GITEA|FORGEJO|BITBUCKET)_\w*(TOKEN|PAT|PASSWORD)|CI_JOB_TOKEN|CI_REPOSITORY_URL|ACTIONS_\w+_TOKEN|SYSTEM_ACCESSTOKEN|AZURE_DEVOPS_EXT_PAT)$/;

/** The user's environment, without anything that would let a worktree borrow from their checkout. */
export function worktreeEnvironment(repo: Repo): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(cleanEnvironment()).filter(([name]) => !LAUNCHER.test(name)));
  const borrowed = (folder: string) => folder.includes("node_modules") && isInside(repo.root, folder);
  for (const name of ["PATH", "NODE_PATH"]) {
    if (env[name])
      env[name] = env[name]
        .split(delimiter)
        .filter((folder) => !borrowed(folder))
        .join(delimiter);
  }
  return { ...env, GIT_TERMINAL_PROMPT: "0" };
}

const NOWHERE = "forge-forbids-pushing://";

/** For agents, and for the checks that run their code: no URL to push to, and no credentials of a git host. */
export async function confinedEnvironment(repo: Repo): Promise<NodeJS.ProcessEnv> {
  const rows =
    (await gitConfig(repo, "-z", "--get-regexp", "^(remote\\..*\\.(url|pushurl)|http\\..*extraheader)$"))?.split(
      "\0",
    ) ?? [];
  const configured = rows.filter(Boolean).map((row) => row.split("\n", 2));
  const settings = [
    ["credential.helper", ""],
    ...["https://", "http://", "ssh://", "git://", "git@"].map((prefix) => [`url.${NOWHERE}.pushInsteadOf`, prefix]),
    // An explicit pushurl is exempt from pushInsteadOf. An empty header clears the token that CI checkouts leave there.
    ...configured.map(([key = "", url]) =>
      key.endsWith("header")
        ? [key, ""]
        : [`url.${NOWHERE}.${key.endsWith("pushurl") ? "insteadOf" : "pushInsteadOf"}`, url],
    ),
  ];
  const env = Object.fromEntries(Object.entries(worktreeEnvironment(repo)).filter(([name]) => !CREDENTIALS.test(name)));
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  settings.forEach(([key, value], index) => {
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = value;
  });
  const empty = localPath(repo, "no-credentials");
  return {
    ...env,
    GIT_CONFIG_COUNT: String(first + settings.length),
    GIT_SSH_COMMAND: "false",
    GH_CONFIG_DIR: join(empty, "gh"),
    GLAB_CONFIG_DIR: join(empty, "glab"),
  };
}
