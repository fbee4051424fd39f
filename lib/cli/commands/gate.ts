import { programFor } from "../../agents/roster.ts";
import { refuseUnlessStartable } from "../../dispatch/by-hand.ts";
import { refuseDirtyScope, runGate } from "../../dispatch/gate.ts";
import { CARD_ROLES, preflight } from "../../dispatch/prepare.ts";
import { openSession } from "../../dispatch/session.ts";
import { cardIn } from "../../rules/find.ts";
import type { GateReport } from "../../rules/generated/formats.ts";
import { EXIT } from "../../rules/sets.ts";
import { dollars, oneLine } from "../../rules/text.ts";
import { refuseInsideRun } from "../../workspace/base.ts";
import { cardId, command, json } from "../command.ts";
import { sharedWorldHere } from "../here.ts";
import { blocks, lines, mark, section, show, warn } from "../output.ts";
import { withProgress } from "../progress.ts";

const handoff = ({
  card,
  passed,
  reason,
  files,
  checks,
  criteria,
  findings,
  cost_usd,
  commands,
  recovery,
}: GateReport) =>
  blocks(
    lines(
      `${mark(passed)} ${card} has ${passed ? "passed" : "not passed"}: ${reason}`,
      `Nothing is committed.${cost_usd ? ` It cost ${dollars(cost_usd)}.` : ""}`,
    ),
    section("Changed in your checkout", files),
    section(
      "Commands",
      checks.map(({ ok, command: line }) => `${mark(ok)} ${line}`),
    ),
    section(
      "Evidence",
      criteria.flatMap(({ id, evidence }) =>
        evidence.map(({ ref, quote }) => `${id} ${oneLine(ref)}: ${oneLine(quote, 160)}`),
      ),
    ),
    section(
      "Findings",
      findings.map(({ severity, family, text }) => oneLine(`${severity} (${family}): ${text}`, 600)),
    ),
    // Not indented: a quoted message can span lines.
    commands.length > 0 && lines("Read the change. To sign it off, paste:", "", commands),
    section(
      "Ways forward (forge runs none of them)",
      recovery.map(({ purpose, command: line }) => `${purpose}:\n  ${line}`),
    ),
  );

export default command({
  description: "Do one card in your checkout, commit nothing, and print the commands that would",
  args: {
    id: cardId,
    recheck: { type: "boolean", description: "Judge the checkout as it is, after a tweak by hand" },
    json,
  },
  async run(args) {
    const world = await sharedWorldHere();
    const { plan } = world.state.facts;
    const view = cardIn(world.state, args.id);
    const recheck = args.recheck || !programFor(plan.config, "engineer");
    refuseInsideRun(world.repo, "gate");
    refuseUnlessStartable(world, view, true);
    if (!recheck) await refuseDirtyScope(world, view);
    const report = await withProgress(async (host) => {
      for (const warning of await preflight(world, CARD_ROLES.slice(Number(recheck)), true, host.abort)) warn(warning);
      return runGate(await openSession(world.repo, plan, "gate", host), world, view, recheck, process.cwd());
    });
    show(args.json, report, () => handoff(report));
    return report.passed ? EXIT.fine : EXIT.red;
  },
});
