// Cards that name the same file wait for each other. Cards whose folders or globs merely could meet run together,
// because most such changes merge cleanly, and a real conflict costs one round.
import type { Card } from "../state/facts.ts";

/** The last name has an extension, or is one that ends in "file". */
const FILE_NAME = /[^/]\.\w+$|[^/]file$/;

export const namedFiles = ({ allow }: Pick<Card, "allow">): string[] =>
  allow.filter((path) => FILE_NAME.test(path) && !/[*?]/.test(path));

export function sharedFile(one: Pick<Card, "allow">, other: Pick<Card, "allow">): string | undefined {
  return namedFiles(one).find((path) => other.allow.includes(path));
}
