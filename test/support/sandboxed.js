import { readIsolation } from "../../lib/sandbox/isolation.ts";
import { PACKAGE, test } from "./project.js";

const isolation = await readIsolation({ root: PACKAGE });
if (isolation.is !== "sandbox" && process.env.FORGE_NEEDS_SANDBOX)
  throw new Error(`There is no sandbox: ${isolation.why ?? "it is switched off"}.`);
if (isolation.is !== "sandbox")
  console.warn(`The tests that need the sandbox are skipped: ${isolation.why ?? "it is switched off"}.`);

export const sandboxed = test.runIf(isolation.is === "sandbox");

/** For what takes a private /tmp or a private loopback, which macOS does not have. */
export const onLinux = test.runIf(isolation.is === "sandbox" && process.platform === "linux");
