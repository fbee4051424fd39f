import { gitConfig } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { addressOf, type Host, type HostKind } from "../rules/hosts/host.ts";
import { refuse } from "../rules/refusal.ts";
import { Api } from "./api.ts";
import { github } from "./github.ts";
import { gitlab } from "./gitlab.ts";

/** The host behind a remote. It is GitHub, unless its name or `git config forge.host` says GitLab. */
export async function openHost(repo: Repo, remote: string, kind?: HostKind): Promise<Host> {
  const url = await gitConfig(repo, `remote.${remote}.url`);
  if (!url) refuse(`There is no remote called ${remote}.`, `git remote add ${remote} <its URL>`);
  const { hostname, path } = addressOf(url) ?? {};
  const name = kind ?? (await gitConfig(repo, "forge.host")) ?? hostname ?? "";
  return /gitlab/i.test(name)
    ? gitlab(new Api("glab", repo.root, hostname), path)
    : github(new Api("gh", repo.root, hostname), path);
}
