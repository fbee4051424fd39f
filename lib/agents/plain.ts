// Any coding tool as the engineer. Only its diff counts.

import { join } from "node:path";
import { shell } from "../os/child.ts";
import type { EngineerOutput } from "../rules/generated/formats.ts";
import type { Adapter } from "./adapter.ts";
import { anyProgramsLogin } from "./login/other.ts";
import { crashed, printedLines } from "./transcript.ts";

const DONE: EngineerOutput = { status: "done", summary: "", question: null, station: null };

export const plain: Adapter = {
  reportsCost: false,
  login: anyProgramsLogin,
  launch: ({ agent, request, folder }) => ({
    // Through a variable, so that the path is one word whether or not the placeholder was typed in quotes.
    argv: shell((agent.run ?? "").replace(/(["']?)\{prompt_file\}\1/g, () => '"$FORGE_PROMPT_FILE"')),
    input: request.prompt,
    env: { FORGE_PROMPT_FILE: join(folder, "stdin") },
  }),
  narrate: printedLines,
  pulse: () => "working",
  read: (transcript) => ({ reply: transcript.status === 0 ? { is: "output", output: DONE } : crashed(transcript) }),
};
