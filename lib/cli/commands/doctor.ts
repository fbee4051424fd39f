import { indent, lines, mark, problemText } from "../../messages/layout.ts";
import { EXIT } from "../../rules/sets.ts";
import { examine } from "../../setup/doctor.ts";
import { command, json } from "../command.ts";
import { repoHere } from "../here.ts";
import { interruption } from "../interrupt.ts";
import { show } from "../output.ts";

export default command({
  description: "Prove the set-up: hooks, agents, guard, commits, worktrees",
  args: { json },
  async run(args) {
    const { findings, warnings } = await examine(await repoHere(), interruption());
    const ok = findings.every((finding) => finding.ok);
    const rows = findings.flatMap(({ name, ok: holds, problems }) => [
      `${mark(holds)} ${name}`,
      ...problems.map((problem) => indent(problemText(problem).slice(2), 4)),
    ]);
    show(args.json, { ok, checks: findings, warnings }, () =>
      lines(
        rows,
        warnings.map((warning) => `! ${warning}`),
      ),
    );
    return ok ? EXIT.fine : EXIT.red;
  },
});
