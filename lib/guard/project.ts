// The little that the guard needs to know about a person's project. It is read only when a call raises the question,
// because the guard runs before every tool call.

import { dirname, join } from "node:path";
import { readText } from "../os/files.ts";
import type { Config } from "../rules/generated/formats.ts";
import { refuseAny } from "../rules/refusal.ts";
import { isForgesBranch } from "../store/layout.ts";
import type { Action } from "./actions.ts";
import { statAt } from "./place.ts";
import type { Denial } from "./policy.ts";

function configText(folder: string): string | undefined {
  const text = readText(join(folder, ".forge/config.yaml")) ?? readText(join(folder, ".forge/config.yml"));
  return text ?? (dirname(folder) === folder ? undefined : configText(dirname(folder)));
}

/** A setting, if the file so much as mentions it. */
export async function setting<Key extends "deny" | "publish">(cwd: string, key: Key): Promise<Config[Key] | undefined> {
  const text = configText(cwd);
  if (!text || !new RegExp(`^[^#\\n]*\\b${key}\\b`, "m").test(text)) return undefined;
  const { parseEntry } = await import("../store/parse.ts");
  const { value, problems = [] } = parseEntry(
    ".forge/config.yaml",
    { kind: "config", id: "config" },
    Buffer.from(text),
  );
  refuseAny(problems);
  return (value as Config)[key];
}

/** `before` is the last change of branch that the line has made before it pushes. */
export async function judgePush(
  { cwd, branch: named }: Extract<Action, { is: "push" }>,
  before: Extract<Action, { is: "switch" }> | undefined,
): Promise<Denial | undefined> {
  const instead =
    "Push a feature branch of your own: `git switch -c <branch> && git push -u origin <branch>`. A person pushes the rest.";
  const switched = before?.branch;
  const isUntold = before && (!switched || switched === "-" || (before.mayHaveFailed && !named));
  if (!cwd || isUntold || !statAt(cwd, ".")?.isDirectory())
    return { why: "It cannot be told which branch this would push", instead };
  const [{ gitConfig, tryGit }, { isPublishBranch }] = await Promise.all([
    import("../git/git.ts"),
    import("../store/publish.ts"),
  ]);
  const place = { root: cwd };
  const current = switched ?? (await tryGit(place, ["symbolic-ref", "--quiet", "--short", "HEAD"])).text.trim();
  if (!current || (named ?? current) !== current)
    return { why: `${named ?? "HEAD"} is not the current branch`, instead };
  const publish = (await setting(cwd, "publish")) ?? ["main", "master"];
  if (isForgesBranch(current) || (await isPublishBranch(place, publish, current.replace(/^(refs\/)?heads\//, ""))))
    return { why: `${current} is not a feature branch`, instead };
  const rules = (await gitConfig(place, "--get-regexp", "^(push\\.default|remote\\..*\\.(push|mirror))$")) ?? "";
  const upstream = await gitConfig(place, `branch.${current}.merge`);
  const follows =
    /default (upstream|tracking)/.test(rules) &&
    (switched !== undefined || (upstream ?? `refs/heads/${current}`) !== `refs/heads/${current}`);
  if (follows || /^remote\./m.test(rules) || (!named && rules.includes("matching")))
    return { why: "This repository's settings could send the push to another branch", instead };
  return undefined;
}
