import { commitOf } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import type { Range } from "../landing/history.ts";
import { refuse } from "../rules/refusal.ts";

/** `A..B` or `A...B`. CI gives an A of all zeros for a new branch. */
export async function parseRange(repo: Repo, text: string): Promise<Range> {
  const [, from, to] = /^(.+?)\.\.\.?(.*)$/.exec(text) ?? [];
  if (!from) refuse(`"${text}" is not a range.`, "Write it as A..B, such as origin/main..HEAD.");
  const commit = async (name: string) =>
    (await commitOf(repo, name)) ??
    refuse(`This clone has no commit ${name}.`, "Fetch it. In CI, check out the whole history.");
  return { tip: await commit(to || "HEAD"), since: /^0{40}$/.test(from) ? [] : [await commit(from)] };
}
