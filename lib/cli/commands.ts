// Every command, loaded only when it is called.
import type { Command } from "./command.ts";

type Load = () => Promise<{ default: unknown }>;

export const GROUPS: Record<string, Record<string, Load>> = {
  "An ordinary day": {
    do: () => import("./commands/do.ts"),

    run: () => import("./commands/run.ts"),
    queue: () => import("./commands/queue.ts"),
    answer: () => import("./commands/answer.ts"),
    board: () => import("./commands/board.ts"),
    land: () => import("./commands/land.ts"),
  },
  "Setting up": {
    demo: () => import("./commands/demo.ts"),
    init: () => import("./commands/init.ts"),
    doctor: () => import("./commands/doctor.ts"),
    clean: () => import("./commands/clean.ts"),
    completion: () => import("./commands/completion.ts"),
  },
  Planning: {
    add: () => import("./commands/add.ts"),
    plan: () => import("./commands/plan.ts"),
    import: () => import("./commands/import.ts"),
    check: () => import("./commands/check.ts"),
  },
  Looking: {
    next: () => import("./commands/next.ts"),
    status: () => import("./commands/status.ts"),
    show: () => import("./commands/show.ts"),
    diff: () => import("./commands/diff.ts"),
    logs: () => import("./commands/logs.ts"),
    report: () => import("./commands/report.ts"),
    readiness: () => import("./commands/readiness.ts"),
  },
  "Other ways to work": {
    start: () => import("./commands/start.ts"),
    finish: () => import("./commands/finish.ts"),
    gate: () => import("./commands/gate.ts"),
    pr: () => import("./commands/pr.ts"),
    conduct: () => import("./commands/conduct.ts"),
    work: () => import("./commands/work.ts"),
    collect: () => import("./commands/collect.ts"),
    mcp: () => import("./commands/mcp.ts"),
  },
  "Stepping in": {
    stop: () => import("./commands/stop.ts"),
    merge: () => import("./commands/merge.ts"),
    verify: () => import("./commands/verify.ts"),
    undo: () => import("./commands/undo.ts"),
    unlock: () => import("./commands/unlock.ts"),
  },
  "Called by hooks": {
    guard: () => import("./commands/guard.ts"),
    hook: () => import("./commands/hook.ts"),
  },
};

export const COMMANDS: ReadonlyMap<string, () => Promise<Command>> = new Map(
  Object.values(GROUPS)
    .flatMap((group) => Object.entries(group))
    .map(([name, load]) => [name, async () => (await load()).default as Command]),
);
