// Who has which card in hand: processes, people, the gate, and the team's other machines.
import type { Refs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { namesIn, readText } from "../os/files.ts";
import { isAlive } from "../os/processes.ts";
import type { ReceiptFile } from "../rules/generated/formats.ts";
import type { Facts, Worker } from "../rules/state/facts.ts";
import { readAhead, readClaims } from "../store/claims.ts";
import { receiptPath } from "../store/layout.ts";
import type { Worktree } from "./worktree-notes.ts";
import { isOnBase, liveChild, readWorktrees } from "./worktree-notes.ts";

function workerAt(repo: Repo, worktree: Worktree): Worker | undefined {
  const { holder, root, here, hung } = worktree;
  if (holder === "person")
    return {
      kind: "person",
      folder: here ? undefined : root,
      knows: isOnBase(repo, worktree) ? worktree.knows : undefined,
    };
  if (holder && isAlive(holder)) return { kind: "run", pid: holder.pid, folder: root };
  const child = liveChild(worktree);
  return child && worktree.child?.call && { kind: hung ? "hung" : "stray", pid: child.pid };
}

/** The record of a gate's pass is the receipt that it leaves in the checkout, until the person commits or deletes it. */
async function readGated({ root }: Repo, landed: ReadonlyMap<string, string>): Promise<[string, Worker][]> {
  const gated: [string, Worker][] = [];
  for (const name of namesIn(`${root}/.forge/receipts`)) {
    const id = name.slice(0, -".yaml".length);
    const text = landed.has(id) || !name.endsWith(".yaml") ? undefined : readText(`${root}/${receiptPath(id)}`);
    if (text === undefined) continue;
    const { parseEntry } = await import("../store/parse.ts");
    const receipt = parseEntry(receiptPath(id), { kind: "receipt", id }, Buffer.from(text)).value as
      | ReceiptFile
      | undefined;
    if (receipt?.solo && receipt.card === id) gated.push([id, { kind: "gated", receipt }]);
  }
  return gated;
}

/** What this clone knows of a card outranks what the remote says of it. */
export async function readWorkers(
  { repo, refs, base }: { repo: Repo; refs: Refs; base: string | undefined },
  { plan, records, passed }: Omit<Facts, "workers">,
): Promise<Map<string, Worker>> {
  const { team } = plan.config;
  const ahead = team && base && passed.length > 0 ? await readAhead(repo, team.remote, base, passed) : [];
  const claims = team ? await readClaims(repo, refs, team.stale) : [];
  const workers = new Map([...ahead, ...claims, ...(await readGated(repo, records.landed))]);
  for (const worktree of readWorktrees(repo)) {
    const worker = worktree.card && workerAt(repo, worktree);
    if (worktree.card && worker) workers.set(worktree.card, worker);
  }
  return workers;
}
