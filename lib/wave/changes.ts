// Where a card's change can be read.
import { lastAttempt } from "../rules/chain.ts";
import type { CardView } from "../rules/state.ts";
import { receiptPath } from "../store/layout.ts";
import { readObjects } from "../system/cat-file.ts";
import { codePatch, parseCommit } from "../system/objects.ts";
import type { Repo } from "../system/repo.ts";
import type { World } from "../workspace/world.ts";
import { readLog } from "./history.ts";
import { idsOf } from "./new-work.ts";

/** By card: the commit that holds its landed, passed or parked work. */
export async function commitsOf({ repo, base }: World, views: readonly CardView[]): Promise<Map<string, string>> {
  const paths = views.filter(({ state }) => state === "done").map(({ id }) => receiptPath(id));
  const log = base && paths.length > 0 ? await readLog(repo, { tip: base, since: [] }, [], paths) : [];
  const landed = new Map(
    log.toReversed().flatMap(({ oid, changes }) =>
      idsOf(
        changes.filter(({ status }) => status === "A"),
        "receipt",
      ).map((card) => [card, oid] as const),
    ),
  );
  return new Map(
    views.flatMap(({ id, links }) => {
      const last = lastAttempt(links);
      const commit =
        landed.get(id) ?? (last && ("commit" in last ? last.commit : "work" in last ? last.work : undefined));
      return commit ? [[id, commit] as const] : [];
    }),
  );
}

/** Nothing if this clone lacks the commit, as it may for a card that was parked elsewhere. */
export async function patchOf(repo: Repo, commit: string, maxBytes?: number): Promise<string | undefined> {
  const [object] = await readObjects(repo, [commit]);
  const [parent] = object ? parseCommit(object).parents : [];
  return parent && codePatch(repo, parent, commit, maxBytes);
}
