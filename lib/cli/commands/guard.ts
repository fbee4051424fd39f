import { judge } from "../../guard/judge.ts";
import { lines } from "../../messages/layout.ts";
import { command, json } from "../command.ts";
import { guardCall } from "../guard-call.ts";
import { show } from "../output.ts";

export default command({
  description: "Judge an agent's tool call: a PreToolUse event on stdin, exit 2 to deny",
  args: {
    explain: {
      type: "string",
      valueHint: "command",
      description: "Say how your own agent's shell command would be classed, and why",
    },
    policy: { type: "string", valueHint: "file", description: "What forge passes for an agent in a run" },
    json,
  },
  async run(args) {
    if (args.explain === undefined) return guardCall(args.policy);
    const { class: of, why, denial } = await judge({ tool_name: "Bash", tool_input: { command: args.explain } });
    show(args.json, { class: of, allowed: !denial, why, instead: denial?.instead ?? null }, () =>
      lines(`${of}, ${denial ? "denied" : "allowed"}: ${why}.`, denial?.instead),
    );
    return 0;
  },
});
