// The hosts that a project's packages come from: those of each ecosystem, and those that the person's settings name.

import { basename, resolve } from "node:path";
import { anyEcosystem, ECOSYSTEMS } from "../../ecosystems/all.ts";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import { gitList } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { peekFile } from "../../os/files.ts";
import type { Route } from "../../rules/network.ts";
import { routesIn } from "../../rules/network.ts";
import { entriesOf, isProxyKey, splitOffProxy, withoutComments } from "../../rules/secrets/settings.ts";
import type { SettingsFile } from "../../secrets/settings-files.ts";

/** The addresses in these say what format a file has, or who has written it, and nothing is fetched from them. */
const NO_REGISTRY = /\b(xmlns(:\w+)?|xsi:\w+)\s*=\s*"[^"]*"|^\s*init[.-].*/gm;

function routesOf(
  ecosystem: Ecosystem,
  checkout: string,
  settings: readonly SettingsFile[],
  names: readonly string[],
): Route[] {
  const { hosts = [], sharedHosts, otherSettings = [], variables } = ecosystem;
  const others = otherSettings.map((path) => ({
    text: peekFile(resolve(checkout, path)) ?? "",
  }));
  const assignments = Object.entries(process.env).filter(([name]) => variables?.test(name));
  const fromVariables = { text: assignments.map(([name, value]) => `${name}=${value}`).join("\n") };
  const sources: Pick<SettingsFile, "text" | "proxy">[] = [
    fromVariables,
    ...settings.filter((file) => file.ecosystem === ecosystem),
    ...others,
  ];
  const parts = sources.map((source) => splitOffProxy(source.text, source));
  const named = parts.flatMap(({ rest }) => routesIn(withoutComments(rest).replace(NO_REGISTRY, "")));
  const shared = sharedHosts && names.includes(sharedHosts.file) ? sharedHosts.hosts : [];

  const via = parts.find(({ url }) => url)?.url;
  const exempt = sources
    .flatMap(({ text }) => entriesOf(text))
    .filter(({ name }) => /no[_-]?proxy$|nonProxyHosts$/i.test(name))
    .flatMap(({ value }) => value.split(/[\s,|]+/).map((host) => host.replace(/^\*/, "")))
    .filter(Boolean);
  const routes = [...[...hosts, ...shared].map((host) => ({ host })), ...named];
  return routes.map((route) => (exempt.some((host) => route.host.endsWith(host)) ? route : { ...route, via }));
}

/** The project's own settings are read from the checkout, so that no agent can add a host to them. */
export async function packageRoutes(repo: Repo, settings: readonly SettingsFile[]): Promise<Route[]> {
  const sought = ECOSYSTEMS.flatMap(({ sharedHosts }) => (sharedHosts ? `:(glob)**/${sharedHosts.file}` : []));
  const found = await gitList(repo, ["--no-literal-pathspecs", "ls-files", "-z", "--", ...sought]);
  const names = found.map((path) => basename(path));
  return ECOSYSTEMS.flatMap((ecosystem) => routesOf(ecosystem, repo.root, settings, names));
}

/** git fetches from the hosts of `sandbox.hosts`, so the proxy that only its own settings name serves those. */
export const gitsProxy = (settings: readonly SettingsFile[]): string | undefined =>
  settings.flatMap((file) => (file.ecosystem ? [] : (splitOffProxy(file.text, file).url ?? [])))[0];

/** These would send a tool to the person's proxy, which cannot be reached from inside. */
export const namesAProxy = (variable: string): boolean =>
  /^(https?|all|ftp|no)_proxy$/i.test(variable) || (isProxyKey(variable) && anyEcosystem("variables", variable));
