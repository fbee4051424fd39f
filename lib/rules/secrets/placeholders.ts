// Telling a secret from what people write in its place. A real one is drawn by chance. A placeholder is made of words,
// slots, repeats and counting, so little of it is left once those are taken out.

/** `<password>`, `${TOKEN}`, `{{ key }}`, `$TOKEN`, `%s` and `[password]`. */
const SLOT = /<[^<>]*>|[$#%]?\{+[^{}]*\}+|\[[^[\]]*\]|^\$\w+$|^%\w+%?$|\$\([^()]*\)/g;
const REPEAT = /(.)\1{2,}/gi;
/** Only in one case of letters, so that a real token does not spell it by chance. */
const SAYS_SO = /EXAMPLE|[eE]xample|PLACEHOLDER|[pP]laceholder|REDACTED|[rR]edacted/;

const COUNTING = "01234567890 9876543210 abcdefghijklmnopqrstuvwxyz qwertyuiop asdfghjkl";
const SHORTEST_COUNT = 3;

function withoutCounting(text: string): string {
  const lower = text.toLowerCase();
  const countsFrom = (at: number) =>
    at >= 0 && at + SHORTEST_COUNT <= text.length && COUNTING.includes(lower.slice(at, at + SHORTEST_COUNT));
  return text.replace(/[a-z\d]/gi, (letter, at: number) => ([at, at - 1, at - 2].some(countsFrom) ? " " : letter));
}

/** It can be spoken: it has vowels, and no long row of other letters. */
const isWord = (letters: string) => /[aeiouy]/i.test(letters) && !/[^aeiouy]{5}/i.test(letters);

/** A whole piece in capitals, or a piece of words in small letters or in camel case, perhaps with a number before or after. */
const WORDS = /(?<![a-zA-Z\d])\d*(?:[A-Z]+|(?:[a-z]+|[A-Z][a-z]+)(?:[A-Z][a-z]{2,})*)\d{0,4}(?![a-zA-Z\d])/g;

/** How many letters and digits of it can only have come by chance. */
export function chanceIn(text: string): number {
  const withoutWords = (rest: string) =>
    rest.replace(WORDS, (piece) => (isWord(piece.replace(/\d/g, "")) ? " " : piece));
  const rest = withoutWords(withoutCounting(withoutWords(text.replace(SLOT, " ")).replace(REPEAT, " ")));
  return rest.replace(/[^a-z\d]/gi, "").length;
}

export const saysItIsAnExample = (text: string): boolean => SAYS_SO.test(text);
