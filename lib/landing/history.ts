// What a range of commits did.
import { git, type Place } from "../git/git.ts";
import { type FileChange, parseChanges, RAW } from "../git/objects.ts";

export interface Logged {
  oid: string;
  parents: string[];
  message: string;
  /** Empty for a merge. */
  changes: FileChange[];
}

/** Commits from `tip` back to, and without, those of `since`. */
export interface Range {
  tip: string;
  since: readonly string[];
}

/** Newest first, with all that each commit changed, whichever `paths` picked it. */
export async function readLog(
  place: Place,
  { tip, since }: Range,
  filter: readonly string[],
  paths: readonly string[] = [],
): Promise<Logged[]> {
  const history = paths.length > 0 ? ["--full-history", "--full-diff"] : [];
  const args = [
    "log",
    "--stdin",
    "--topo-order",
    "--root",
    "--no-show-signature",
    "--no-notes",
    "--format=%x00%H %P%n%B",
    ...RAW,
    ...history,
    ...filter,
  ];
  const input = [tip, ...since.map((commit) => `^${commit}`), "--", ...paths, ""].join("\n");
  // No field is empty, so two NULs in a row stand only before a commit.
  const entries = `\0${await git(place, args, { input })}`.split("\0\0").slice(1);
  return entries.map((entry) => {
    const [head = "", ...fields] = entry.split("\0");
    const [oid = "", ...parents] = head.slice(0, head.indexOf("\n")).trim().split(" ");
    return { oid, parents, message: head.slice(head.indexOf("\n") + 1), changes: parseChanges(fields) };
  });
}

/** Whether later commits up to the range's tip have undone all that `commit` changed. */
export async function isBackedOut(place: Place, range: Range, commit: Logged): Promise<boolean> {
  const changes = commit.changes.filter(
    ({ path }) => !path.startsWith(".forge/") || /^\.forge\/(receipts|unfinished)\//.test(path),
  );
  if (changes.length === 0) return false;
  const log = await readLog(
    place,
    range,
    [],
    changes.map(({ path }) => path),
  );
  const at = log.findIndex(({ oid }) => oid === commit.oid);
  // forge's own revert takes out only the card's files, and leaves what a squash brought along with them.
  const takesBack = ({ message }: Logged) =>
    message.startsWith("chore(forge): take back ") && message.includes(`This reverts commit ${commit.oid}`);
  if (log.slice(0, at).some(takesBack)) return true;
  const versions = (commits: Logged[], path: string) =>
    commits.flatMap((logged) => logged.changes.filter((change) => change.path === path));
  return changes.every(({ path }) => {
    const before = versions(log.slice(at), path).map(({ oldOid }) => oldOid);
    return log
      .slice(0, at)
      .some((later) =>
        versions([later], path).some(
          ({ oid }) => before.includes(oid) || later.message.includes(`This reverts commit ${commit.oid}`),
        ),
      );
  });
}
