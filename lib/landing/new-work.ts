// Whether a push or a merge brings card work. Every push asks this, so it loads and reads as little as it can.
import type { Place } from "../git/git.ts";
import { changesBetween, type FileChange, listFiles } from "../git/objects.ts";
import { type Kind, locate } from "../store/layout.ts";
import { type Logged, type Range, readLog } from "./history.ts";

export interface NewWork {
  /** Cards whose receipt the destination lacks. */
  receipts: string[];
  /** New commits that name a card, or carry its receipt or its parked work. */
  claims: { card: string; commit: Logged }[];
  /** The new commits that touch receipts, markers or landings, newest first. */
  commits: Logged[];
}

export const idsOf = (changes: readonly Pick<FileChange, "path" | "status">[], kind: Kind): string[] =>
  changes.flatMap(({ path, status }) => {
    const located = status !== "D" && path.startsWith(".forge/") ? locate(path) : undefined;
    return located?.kind === kind ? located.id : [];
  });

const RECEIPTS = ".forge/receipts";

async function receiptsLacking(place: Place, { tip, since }: Range): Promise<string[]> {
  if (since.length === 0)
    return idsOf(
      (await listFiles(place, tip, [RECEIPTS])).map(([path]) => ({ path, status: "A" })),
      "receipt",
    );
  const lists = await Promise.all(
    since.map(async (commit) => idsOf(await changesBetween(place, commit, tip, [RECEIPTS]), "receipt")),
  );
  return lists.reduce((all, list) => all.filter((card) => list.includes(card)));
}

export async function readNewWork(place: Place, range: Range): Promise<NewWork | undefined> {
  const [receipts, named, commits] = await Promise.all([
    receiptsLacking(place, range),
    readLog(place, range, ["--fixed-strings", "--grep=Forge-Card:"]),
    readLog(place, range, [], [RECEIPTS, ".forge/unfinished", ".forge/landings"]),
  ]);
  const claims = [...new Map([...named, ...commits].map((commit) => [commit.oid, commit])).values()].flatMap(
    (commit) => {
      // A revert's subject only quotes the subject of what it takes back.
      const message = commit.message.replace(/^Revert ".*"$/m, "");
      const trailers = [...message.matchAll(/Forge-Card:[ \t]*([a-z0-9][a-z0-9-]*)/g)].map(([, card = ""]) => card);
      const added = commit.changes.filter(({ status }) => status === "A");
      return [...new Set([...trailers, ...idsOf(added, "marker"), ...idsOf(added, "receipt")])].map((card) => ({
        card,
        commit,
      }));
    },
  );
  return receipts.length + claims.length > 0 ? { receipts, claims, commits } : undefined;
}
