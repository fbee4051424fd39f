const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

/** Takes a duration that a schema has accepted, such as `15m`. */
export const toMs = (duration: string): number => Number.parseFloat(duration) * (UNIT_MS[duration.slice(-1)] ?? 0);

export function spoken(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)}s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)}m` : `${(seconds / 3600).toFixed(1)}h`;
}
