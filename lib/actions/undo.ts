import { makeCommit } from "../git/commits.ts";
import { baseOf } from "../git/repo.ts";
import { editTree } from "../git/trees.ts";
import { landedCommits } from "../landing/changes.ts";
import { withoutTrailer } from "../messages/commit.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import { readReceipts } from "../project/runs.ts";
import type { Check } from "../rules/generated/formats.ts";
import { unique } from "../rules/lists.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import { commandsOf, groupsBehind } from "../rules/review/conditions.ts";
import type { Receipt } from "../rules/state/facts.ts";
import type { CardView, State } from "../rules/state/state.ts";
import { hasPassed } from "../rules/state/state.ts";
import { listed, oneLine } from "../rules/text.ts";
import { receiptPath } from "../store/layout.ts";
import { checkInCleanRoom } from "../worktrees/clean-room.ts";
import type { CommandRunner } from "../worktrees/command-runner.ts";
import { failedOf } from "../worktrees/commands.ts";
import { treeWithout } from "../write/take-back.ts";
import type { Decision, Writer } from "../write/write.ts";
import { write } from "../write/write.ts";

// Taking a landed wave back, with new commits that are verified like any other.

/** Refuses if work that is under way, has passed or has landed needs a card of the wave. */
function refuseIfNeeded({ cards }: State, wave: number, ids: readonly string[]): void {
  const isBegun = (view: CardView) => hasPassed(view) || view.state === "running";
  const users = [...cards.values()].filter(
    (view) => isBegun(view) && !ids.includes(view.id) && view.card.needs.some((need) => ids.includes(need)),
  );
  if (users.length === 0) return;
  const waves = unique(users.flatMap(({ state, wave: other }) => (state === "done" && other) || [])).sort(
    (a, b) => b - a,
  );
  const unlanded = users.filter(({ state }) => state !== "done");
  const steps = [
    ...unlanded.map(({ id }) => `forge answer ${id} abandon`),
    ...waves.map((other) => `forge undo ${other}`),
  ];
  refuse(
    `Wave ${wave} is needed by ${listed(users.map(({ id }) => id))}.`,
    [...steps, `forge undo ${wave}`].join(" && "),
  );
}

/** One commit for each card, the newest card first. No branch moves. */
async function revertCommits(
  project: Project,
  wave: number,
  receipts: readonly Receipt[],
  others: readonly Receipt[],
): Promise<string> {
  const { repo, state } = project;
  const commits = await landedCommits(
    project,
    [...receipts, ...others].map(({ card }) => card),
  );
  const refuseOver = (paths: readonly string[]): never => {
    const waves = others
      .filter(({ files }) => files.some((path) => paths.includes(path)))
      .map(({ card }) => state.cards.get(card)?.wave ?? 0);
    const cure =
      waves.length > 0
        ? `Undo that first: forge undo ${Math.max(...waves)}`
        : "Revert that change first, or write a card that takes the work out: forge add";
    return refuse(`Later work has changed the same lines as wave ${wave}, in ${listed(paths)}.`, cure);
  };
  let tip = baseCommit(project);
  for (const [id, commit] of [...commits].reverse()) {
    const receipt = receipts.find(({ card }) => card === id);
    if (!receipt) continue;
    // In a squash, what two waves did to one file cannot be told apart.
    const shared = others
      .filter(({ card }) => commits.get(card) === commit)
      .flatMap(({ files }) => files.filter((path) => receipt.files.includes(path)));
    if (shared.length > 0) refuseOver(shared);
    const { tree, restored } = await treeWithout(repo, tip, commit, (path) => receipt.files.includes(path));
    if (restored.length > 0) refuseOver(restored.map(({ path }) => path));
    const message = `Revert "${withoutTrailer(oneLine(receipt.title))}"\n\nWave ${wave} is undone.\n\nThis reverts commit ${commit}.`;
    tip = await makeCommit(repo, await editTree(repo, tree, [[receiptPath(id), null]]), [tip], message);
  }
  return tip;
}

/** Returns the cards that it took back, or else the checks that fail without them. Then base stays where it is. */
export async function undoWave(
  writer: Writer,
  runner: CommandRunner,
  wave: number,
): Promise<{ cards: string[]; failed: Check[] }> {
  const project = await writer.read();
  const { repo, state } = project;
  const landed = [
    ...state.cards.values(),
    ...state.tidied.map(({ card, wave: of }) => ({ id: card, wave: of })),
  ].filter(({ id }) => state.facts.records.landed.has(id));
  const idsIn = (wanted: (other: number) => boolean) =>
    landed.filter((one) => wanted(one.wave ?? 0)).map(({ id }) => id);
  const cards = idsIn((other) => other === wave);
  if (cards.length === 0)
    refuse(`No card of wave ${wave} has landed.`, "To drop a card that has only passed: forge answer <id> abandon");
  refuseIfNeeded(state, wave, cards);

  const [receipts, later] = [
    await readReceipts(project, cards),
    await readReceipts(
      project,
      idsIn((other) => other > wave),
    ),
  ];
  const tip = await revertCommits(project, wave, receipts, later);
  const groups = commandsOf({ config: runner.config, receipts: later });
  writer.say(`Verifying ${baseOf(repo)} without wave ${wave}`);
  const failing = failedOf(await checkInCleanRoom(runner, tip, groups));
  // A later card's `verify` may have gone out of date by itself. `test` has to pass in any case, or the push would be refused.
  const verifies = failing.map(({ command }) => command).filter((command) => command !== runner.config.test);
  const onBase = await checkInCleanRoom(runner, baseCommit(project), groupsBehind(runner.config, groups, verifies));
  const failed = failing.filter(
    ({ command }) => command === runner.config.setup || !failedOf(onBase).some((check) => check.command === command),
  );
  if (failed.length > 0) return { cards, failed };

  const refusal = (why: string) => ({
    problem: `${baseOf(repo)} cannot move: ${why}.`,
    cure: `Commit that, or move it aside. Then: forge undo ${wave}`,
  });
  function decide(now: Project): Decision<undefined> {
    if (now.base !== project.base) throw new Refusal(refusal("it has changed in the meantime"));
    refuseIfNeeded(now.state, wave, cards);
    return { effects: [{ kind: "move-base", to: tip, adopted: [], refusal }], result: undefined };
  }
  await write(writer, decide, { subject: `record what came in while wave ${wave} was undone` });
  return { cards, failed };
}
