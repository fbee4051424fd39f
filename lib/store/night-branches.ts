// With `pull_requests`, each night's work waits on a branch of its own until its pull request is merged.
import { readObjects } from "../git/cat-file.ts";
import { branchRef, readRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { Config } from "../rules/generated/formats.ts";
import { NIGHT_BRANCH } from "./layout.ts";

/** Which of these files the nights' branches hold. */
export async function readInPullRequests(repo: Repo, config: Config, paths: readonly string[]) {
  if (!config.pull_requests || paths.length === 0) return [];
  const nights = await readRefs(repo, [branchRef(`${NIGHT_BRANCH}*`)]);
  const wanted = [...nights].flatMap(([ref, commit]) =>
    paths.map((path) => ({ branch: ref.slice(branchRef("").length), commit, path })),
  );
  const objects = await readObjects(
    repo,
    wanted.map(({ commit, path }) => `${commit}:${path}`),
  );
  return wanted.flatMap(({ branch, path }, index) => (objects[index] ? { branch, path, oid: objects[index].oid } : []));
}
