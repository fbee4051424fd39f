import { readFileSync, writeFileSync } from "node:fs";
import { commitOf } from "../../git/refs.ts";
import { readNewWork } from "../../landing/new-work.ts";
import { EXIT } from "../../rules/sets.ts";
import { command, oneOf } from "../command.ts";

const ZERO = /^0+$/;

/** A push with no card work is the usual one, and passes before anything else is loaded. */
async function prePush(remote: string, input: string): Promise<number> {
  const place = { root: process.cwd() };
  const found = [];
  for (const line of input.split("\n").filter(Boolean)) {
    // The local name comes first, and can hold spaces.
    const [pushed = "", ref = "", theirs = ""] = line.trim().split(" ").slice(-3);
    if (ZERO.test(pushed) || ref.startsWith("refs/forge/")) continue;
    const isTag = ref.startsWith("refs/tags/");
    const [tip, known] = await Promise.all([
      isTag ? commitOf(place, pushed) : pushed,
      isTag || ZERO.test(theirs) ? undefined : commitOf(place, theirs),
    ]);
    const range = tip && { tip, since: known ? [known] : [] };
    if (range && (range.since.length === 0 || (await readNewWork(place, range)))) found.push({ ref, range });
  }
  return found.length > 0 ? (await import("../hooks.ts")).judgePush(remote, found) : EXIT.fine;
}

export default command({
  description: "What the git hooks call",
  args: { name: { type: "positional", required: true, description: "pre-push or post-merge, then git's arguments" } },
  rest: true,
  async run(args) {
    const name = oneOf(args.name, ["pre-push", "post-merge"], "The hook");
    const [, first = ""] = args._;
    const input = name === "pre-push" ? readFileSync(0, "utf8") : "";
    // forge doctor's proof that the hook fires. It can only refuse a push.
    if (process.env.FORGE_CANARY) {
      writeFileSync(process.env.FORGE_CANARY, input);
      return EXIT.red;
    }
    return name === "pre-push" ? prePush(first, input) : (await import("../hooks.ts")).judgeMerge(first === "1");
  },
});
