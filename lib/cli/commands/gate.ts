import { refuseUnlessStartable } from "../../actions/by-hand.ts";
import { refuseDirtyScope, runGate } from "../../actions/gate.ts";
import { programFor } from "../../agents/roster.ts";
import { blocks, lines, mark, section } from "../../messages/layout.ts";
import { CARD_ROLES, preflight } from "../../preflight/preflight.ts";
import type { GateReport } from "../../rules/generated/formats.ts";
import { EXIT } from "../../rules/sets.ts";
import { cardIn } from "../../rules/state/find.ts";
import { dollars, oneLine } from "../../rules/text.ts";
import { openSession } from "../../session/session.ts";
import { refuseInsideRun } from "../../write/base.ts";
import { cardId, command, json } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show, warn } from "../output.ts";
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
    const project = await sharedProjectHere();
    const { plan } = project.state.facts;
    const view = cardIn(project.state, args.id);
    const recheck = args.recheck || !programFor(plan.config, "engineer");
    refuseInsideRun(project.repo, "gate");
    refuseUnlessStartable(project, view, true);
    if (!recheck) await refuseDirtyScope(project, view);
    const report = await withProgress(async (host) => {
      for (const warning of await preflight(project, CARD_ROLES.slice(Number(recheck)), true, host.abort))
        warn(warning);
      return runGate(await openSession(project.repo, plan, "gate", host), project, view, recheck, process.cwd());
    });
    show(args.json, report, () => handoff(report));
    return report.passed ? EXIT.fine : EXIT.red;
  },
});
