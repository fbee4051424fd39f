const TICK_MS = 250;
/** A longer gap between ticks means that the machine slept or forge was suspended. */
const LONGEST_GAP_MS = 1000;

let total = 0;
let last: number | undefined;

/** Milliseconds for which this process has been awake. All timeouts use it, so that a closed laptop hangs nobody. */
export function awakeMs(): number {
  const now = performance.now();
  if (last === undefined) setInterval(awakeMs, TICK_MS).unref();
  else total += Math.min(now - last, LONGEST_GAP_MS);
  last = now;
  return total;
}

export const timestamp = (): string => new Date().toISOString();

/** Ends early when any of `wakers` settles. */
export async function pause(ms: number, ...wakers: Promise<unknown>[]): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([elapsed, ...wakers]).finally(() => clearTimeout(timer));
}
