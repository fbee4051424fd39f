// Running commands on exactly the tree of a commit.
import { existsSync, rmSync } from "node:fs";
import { digest } from "../rules/fingerprint.ts";
import type { Check } from "../rules/generated/formats.ts";
import { writeWhole } from "../system/files.ts";
import { localPath } from "../system/repo.ts";
import { codeTree } from "../system/trees.ts";
import type { Bench } from "../workspace/bench.ts";
import { atFreshBench, runCheck, type Shop, setUp } from "../workspace/shop.ts";
import { discardUnstaged, showCommit } from "../workspace/snapshot.ts";

async function inTurn(
  shop: Shop,
  bench: Bench,
  commands: readonly string[],
  onCheck?: (check: Check) => void,
): Promise<Check[]> {
  const checks: Check[] = [];
  for (const command of commands) {
    // One command must not repair the tree for the next.
    if (checks.length > 0) await discardUnstaged(shop.repo, bench, "tracked");
    const check = await runCheck(shop, bench, command);
    onCheck?.(check);
    checks.push(check);
  }
  return checks;
}

/** `used` is a bench that stands already, and whether the commit's code differs from what it holds. */
export async function runChecks(
  shop: Shop,
  commit: string,
  commands: readonly string[],
  used?: { bench: Bench; differs: boolean },
  onCheck?: (check: Check) => void,
): Promise<Check[]> {
  if (commands.length === 0) return [];
  const run = async (bench: Bench, failedSetup?: Check) =>
    failedSetup ? [failedSetup] : inTurn(shop, bench, commands, onCheck);
  if (!used) return atFreshBench(shop, commit, run);
  await showCommit(shop.repo, used.bench, commit);
  return run(used.bench, used.differs ? await setUp(shop, used.bench) : undefined);
}

/** A pass is remembered for the code tree, at once, because connections drop during long hooks. A failure never is. */
export async function checkTree(
  shop: Shop,
  commit: string,
  commands: readonly string[],
  fresh = false,
): Promise<Check[]> {
  const tree = await codeTree(shop.repo, commit);
  const memo = (command: string) =>
    localPath(shop.repo, "cache", "passed", digest([tree, shop.config.setup, command], 40));
  const due = commands.filter((command) => fresh || !existsSync(memo(command)));
  const note = ({ command, ok }: Check) =>
    ok ? writeWhole(memo(command), "") : rmSync(memo(command), { force: true });
  const reused = commands
    .filter((command) => !due.includes(command))
    .map((command) => ({ command, ok: true, flaky: false, output: "" }));
  return [...reused, ...(await runChecks(shop, commit, due, undefined, note))];
}
