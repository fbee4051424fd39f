import { unique } from "../lists.ts";
import type { Secret } from "./values.ts";

// Finding a known secret however it was printed: encoded, reversed, in another case, wrapped, spaced out, or in part.
// Both sides are reduced to their letters and digits, so that nothing between those can hide a match.

export interface Span {
  start: number;
  end: number;
  /** What was found there. */
  name: string;
}

/** A part of a secret counts from this many letters and digits on. */
const SHORTEST_PART = 16;
/** Every such part holds one whole anchor. */
const ANCHOR = SHORTEST_PART / 2;
const SHORTEST_FORM = 5;

/** Colour codes, escaped line breaks and the offsets of a hex dump are skipped like punctuation. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Colour codes begin with one.
const WORDS = /\x1b\[[\d;]*m|\\[nrt]|^0[\da-f]{6,7}:? |([a-z\d]+)/gim;

const squeeze = (text: string) =>
  Array.from(text.matchAll(WORDS), ([, word]) => word ?? "")
    .join("")
    .toLowerCase();

/** For each letter and digit of the squeezed text, its place in the original. */
function placesIn(text: string): number[] {
  const places: number[] = [];
  for (const { 1: word = "", index } of text.matchAll(WORDS))
    for (let at = 0; at < word.length; at++) places.push(index + at);
  return places;
}

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // In base64 a value looks different at each of three offsets, and its neighbours blur both of its ends.
  const base64 = [0, 1, 2].map((skipped) => {
    const whole = Math.floor((bytes.length - skipped) / 3) * 3;
    return bytes.subarray(skipped, skipped + whole).toString("base64");
  });
  const forms = [
    value,
    encodeURIComponent(bytes.toString()),
    [...value].reverse().join(""),
    bytes.toString("hex"),
    ...base64,
  ];
  return unique(forms.map(squeeze)).filter((form) => form.length >= SHORTEST_FORM);
}

/** The stretches of `text` that are `form`, or a long part of it. */
function* stretchesOf(form: string, text: string): Generator<[start: number, end: number]> {
  for (let offset = 0; offset === 0 || offset + ANCHOR <= form.length; offset += ANCHOR) {
    const anchor = form.slice(offset, offset + ANCHOR);
    for (let at = text.indexOf(anchor); at >= 0; at = text.indexOf(anchor, at + 1)) {
      const shift = at - offset;
      let [start, end] = [offset, offset + anchor.length];
      while (start > 0 && text[shift + start - 1] === form[start - 1]) start--;
      while (end < form.length && text[shift + end] === form[end]) end++;
      if (end - start >= Math.min(SHORTEST_PART, form.length)) yield [shift + start, shift + end];
    }
  }
}

export function finderOf(secrets: readonly Secret[]): (text: string) => Span[] {
  const forms = secrets.flatMap(({ name, value }) => formsOf(value).map((form) => ({ name, form })));
  return (text) => {
    if (secrets.length === 0) return [];
    const squeezed = squeeze(text);
    const found = forms.flatMap(({ name, form }) =>
      [...stretchesOf(form, squeezed)].map((stretch) => ({ name, stretch })),
    );
    const places = found.length > 0 ? placesIn(text) : [];
    const disguised = found.map(({ name, stretch: [start, end] }) => ({
      name,
      start: places[start] ?? 0,
      end: (places[end - 1] ?? 0) + 1,
    }));
    // A value that is mostly punctuation, or in another script, is found only as it is.
    const literal = secrets.flatMap(({ name, value }) => {
      const spans: Span[] = [];
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
        spans.push({ name, start: at, end: at + value.length });
      return spans;
    });
    return [...literal, ...disguised];
  };
}

/** Puts each span's name in its place. Spans that overlap become one. */
export function withoutSpans(text: string, spans: readonly Span[]): string {
  let clean = "";
  let done = 0;
  for (const { start, end, name } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start >= done) clean += `${text.slice(done, start)}[${name}]`;
    done = Math.max(done, end);
  }
  return clean + text.slice(done);
}
