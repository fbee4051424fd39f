// The real side of the command sequences: a person's checkout, a teammate's clone, and their remote.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "vitest";
import { FORGE, newFolder, Project, quote, removeFolder } from "../support/project.js";

export class Team {
  /** Every line that was typed, with its output, for the message of a failure. */
  transcript = [];

  static async create({ sharesCards, autoMerge }) {
    const team = new Team();
    team.sharesCards = sharesCards;
    team.me = await new Project(newFolder()).sibling("me");
    team.me.config({
      agents: { default: { use: "command", run: `sh ${quote(join(import.meta.dirname, "agent.sh"))}` } },
      test: "! grep -rq bad src",
      review: { rounds: 1 },
      auto_merge: autoMerge,
      team: sharesCards ? { remote: "origin", stale: "1h" } : undefined,
    });
    team.me.commit({ "src/shared.txt": "start\n" });
    team.me.git("push -q");
    team.mate = team.me.clone("mate");
    await team.mate.ok("init");
    team.viewer = fork(join(import.meta.dirname, "viewer.cjs"), {
      env: team.me.env,
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    return team;
  }

  close() {
    this.viewer.kill();
    if (!process.env.FORGE_MODEL_KEEP) removeFolder(this.me.folder);
  }

  /** A command may be refused, but it may never be a fault in forge. */
  async type(line, { where = this.me, env } = {}) {
    const result = await where.sh(line, { env });
    this.transcript.push(`${where === this.me ? "" : "teammate "}$ ${line}\n${result.text}`);
    expect(result.text).not.toContain("a fault in forge");
    return result;
  }

  /** Kills forge at its nth effect, if it has that many. */
  typeAndKill(words, effect) {
    const killer = join(import.meta.dirname, "../support/kill-after.cjs");
    return this.type(`KILL_AT=${effect} node --require ${quote(killer)} ${quote(FORGE)} ${words}`);
  }

  async view(...args) {
    this.viewer.send(["-C", this.me.root, ...args, "--json"]);
    const [{ stdout }] = await once(this.viewer, "message");
    return JSON.parse(stdout);
  }
}
