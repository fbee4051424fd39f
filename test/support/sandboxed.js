import { readIsolation } from "../../lib/sandbox/isolation.ts";
import { PACKAGE, test } from "./project.js";

const isolation = await readIsolation({ root: PACKAGE });
if (isolation.is !== "sandbox")
  console.warn(`The tests that need the sandbox are skipped: ${isolation.why ?? "it is switched off"}.`);

export const sandboxed = test.runIf(isolation.is === "sandbox");
