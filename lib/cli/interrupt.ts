import { killChildren } from "../os/child.ts";
import { EXIT } from "../rules/sets.ts";

let controller: AbortController | undefined;

/** The first Ctrl-C asks the command to wind up. The second ends it and its children at once. */
export function interruption(): AbortSignal {
  if (controller) return controller.signal;
  const own = new AbortController();
  controller = own;
  const onSignal = () => {
    if (!own.signal.aborted) return own.abort();
    killChildren();
    process.exit(EXIT.interrupted);
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return own.signal;
}
