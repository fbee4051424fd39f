// Where a card's change can be read.
import { readObjects } from "../git/cat-file.ts";
import { codePatch, parseCommit } from "../git/objects.ts";
import type { Repo } from "../git/repo.ts";
import type { Project } from "../project/project.ts";
import { lastAttempt } from "../rules/state/chain.ts";
import type { CardView } from "../rules/state/state.ts";
import { receiptPath } from "../store/layout.ts";
import { readLog } from "./history.ts";
import { idsOf } from "./new-work.ts";

/** By card: the commit that holds its landed, passed or parked work. */
export async function commitsOf({ repo, base }: Project, views: readonly CardView[]): Promise<Map<string, string>> {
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
