import { closest, distance } from "fastest-levenshtein";

/** "Did you mean …?" for a near miss, and the given advice otherwise. */
export function suggest(word: string, known: readonly string[], otherwise: string): string {
  if (known.length === 0) return otherwise;
  const typed = word.toLowerCase().slice(0, 200);
  const nearest = closest(typed, known);
  return distance(typed, nearest) <= Math.max(2, typed.length / 2.5) ? `Did you mean ${nearest}?` : otherwise;
}
