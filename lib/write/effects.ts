// Carrying out what a decision asks for. Each effect is safe to repeat after a crash.

import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setRefs } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { endProcess } from "../os/child.ts";
import { createNew, unlessMissing } from "../os/files.ts";
import type { Project } from "../project/project.ts";
import { baseCommit } from "../project/project.ts";
import type { Worktree } from "../project/worktree-notes.ts";
import { liveChild, noteWorktree, readWorktrees } from "../project/worktree-notes.ts";
import type { Effect, NewRecord, PlanEffect } from "../rules/effects.ts";
import type { Problem } from "../rules/refusal.ts";
import { Refusal, refuse } from "../rules/refusal.ts";
import type { Say } from "../rules/text.ts";
import { readSecrets } from "../secrets/secrets.ts";
import { savedRef } from "../store/layout.ts";
import type { Pending } from "../store/outbox.ts";
import { addRecord } from "../store/records.ts";
import { setFields } from "../store/yaml-edit.ts";
import { closeWorktree } from "../worktrees/lifecycle.ts";
import { clearPending, moveBase } from "./base.ts";
import { setCardBranch } from "./branches.ts";
import { takeBack } from "./take-back.ts";

export type WriteEffect =
  | Effect
  /** Notes who has a worktree, and so its card. */
  | { kind: "hold"; worktree: Worktree }
  /** `adopted` are the files of the checkout that the commit already holds, and `records` those of the outbox. */
  | { kind: "move-base"; to: string; adopted: string[]; records?: Pending[]; refusal(why: string): Problem }
  /** Takes records out of the outbox again, before anybody else has seen them. */
  | { kind: "withdraw"; records: Pending[] };

async function release({ repo, plan }: Project, card: string, say: Say): Promise<void> {
  for (const worktree of readWorktrees(repo).filter((note) => note.card === card)) {
    const child = liveChild(worktree);
    if (child) await endProcess(child);
    await closeWorktree({ repo, config: plan.config, warn: say }, worktree);
  }
}

function applyToPlan({ root }: Repo, effect: PlanEffect): void {
  const file = join(root, effect.file);
  if (effect.kind === "edit") setFields(file, effect.fields);
  else if (effect.kind === "delete") rmSync(file, { force: true });
  else if (effect.kind === "rename") unlessMissing(() => renameSync(file, join(root, effect.to)));
  else if (!createNew(file, effect.text)) refuse(`${effect.file} has just been written by someone else.`, "Try again.");
}

/** A merge holds only ids, so it is not worth loading the scanner for. */
async function withoutSecrets({ repo, plan }: Project, effect: NewRecord): Promise<NewRecord> {
  return effect.record === "merge" ? effect : (await readSecrets(repo, plan.config)).clean(effect);
}

async function apply(project: Project, effect: WriteEffect, say: Say): Promise<void> {
  const { repo, refs } = project;
  switch (effect.kind) {
    case "record":
      return addRecord(repo, await withoutSecrets(project, effect));
    case "create":
    case "edit":
    case "delete":
    case "rename":
      return applyToPlan(repo, effect);
    case "card-branch":
      return setCardBranch(repo, refs, effect.card, effect.commit);
    case "save":
      return setRefs(repo, { [savedRef(effect.card, effect.commit)]: effect.commit });
    case "take-back":
      return takeBack(project, effect.card, say);
    case "release":
      return release(project, effect.card, say);
    case "hold":
      return void noteWorktree(repo, effect.worktree);
    case "move-base": {
      const declined = await moveBase(project, { ...effect, from: baseCommit(project) }, say);
      if (declined) throw new Refusal(effect.refusal(declined));
      return;
    }
    case "withdraw":
      return clearPending(repo, effect.records);
  }
}

/** These move base, which the checkout can decline. They go first, so that a refusal has changed nothing. */
const canBeDeclined = ({ kind }: WriteEffect) => kind === "take-back" || kind === "move-base";

/** Returns the files of the checkout that it changed. */
export async function applyEffects(project: Project, effects: readonly WriteEffect[], say: Say): Promise<string[]> {
  const ordered = [...effects.filter(canBeDeclined), ...effects.filter((effect) => !canBeDeclined(effect))];
  for (const effect of ordered) await apply(project, effect, say);
  return effects.flatMap((effect) =>
    "file" in effect ? [effect.file, ...(effect.kind === "rename" ? [effect.to] : [])] : [],
  );
}
