import { refuseDirtyScope, runGate } from "../../actions/gate.ts";
import { asIfFree } from "../../actions/take.ts";
import { programFor } from "../../agents/roster.ts";
import { refuseUnlessStartable } from "../../messages/card.ts";
import { blocks, lines, mark, section } from "../../messages/layout.ts";
import { CARD_ROLES, preflight } from "../../preflight/preflight.ts";
import { dollars } from "../../rules/amounts.ts";
import type { GateReport } from "../../rules/generated/formats.ts";
import { evidenceLines } from "../../rules/review/citations.ts";
import { findingText } from "../../rules/review/rounds.ts";
import { EXIT } from "../../rules/sets.ts";
import { oneLine } from "../../rules/text.ts";
import { openSession } from "../../session/session.ts";
import { cardId, command, json } from "../command.ts";
import { personsProjectHere } from "../here.ts";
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
    section("Evidence", evidenceLines(criteria)),
    section(
      "Findings",
      findings.map((finding) => oneLine(findingText(finding), 600)),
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
    const project = await personsProjectHere("gate");
    const view = refuseUnlessStartable(asIfFree(project, args.id, "gated").state, args.id, { inCheckout: true });
    const recheck = args.recheck || !programFor(project.plan.config, "engineer");
    if (!recheck) await refuseDirtyScope(project, view);
    const report = await withProgress(async (host) => {
      const roles = recheck ? CARD_ROLES.filter((role) => role !== "engineer") : CARD_ROLES;
      for (const warning of await preflight(project, roles, {
        attended: true,
        abort: host.abort,
        due: recheck ? [] : [view.card],
      }))
        warn(warning);
      return runGate(await openSession(project, "gate", host), args.id, recheck, process.cwd());
    });
    show(args.json, report, () => handoff(report));
    return report.passed ? EXIT.fine : EXIT.red;
  },
});
