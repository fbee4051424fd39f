import { groupBy, unique } from "../lists.ts";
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
const SKIPPED = /\x1b\[[\d;]*m|\\[nrt]|^0[\da-f]{6,7}:? |[^a-z\d\\\x1b]+|[\\\x1b]/gim;

const squeeze = (text: string) => text.replace(SKIPPED, "").toLowerCase();

/** For each letter and digit of the squeezed text, its place in the original. */
function placesIn(text: string): number[] {
  const places: number[] = [];
  let at = 0;
  for (const { 0: skipped, index } of text.matchAll(SKIPPED)) {
    while (at < index) places.push(at++);
    at += skipped.length;
  }
  while (at < text.length) places.push(at++);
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

interface Anchor {
  name: string;
  form: string;
  /** Where in the form it ends. */
  end: number;
}

/** A number for the last few characters. Each shift pushes the oldest of them out. */
const rolled = (hash: number, code: number) => ((hash << 5) ^ code) & 0x1ffffff;

/** Every anchor of every form, by the number of its last five characters, so that a text is read once for all of them. */
function anchorsOf(secrets: readonly Secret[]): Map<number, Anchor[]> {
  const anchors = secrets.flatMap(({ name, value }) =>
    formsOf(value).flatMap((form) => {
      const count = Math.max(Math.floor(form.length / ANCHOR), 1);
      return Array.from({ length: count }, (_, index) => ({
        name,
        form,
        end: Math.min((index + 1) * ANCHOR, form.length),
      }));
    }),
  );
  const hashOf = ({ form, end }: Anchor) =>
    [...form.slice(end - SHORTEST_FORM, end)].reduce((hash, letter) => rolled(hash, letter.charCodeAt(0)), 0);
  return groupBy(anchors, hashOf);
}

/** The stretches of a squeezed text that are a form, or a long part of one. */
function stretchesOf(anchors: Map<number, Anchor[]>, text: string): Span[] {
  const stretches: Span[] = [];
  let hash = 0;
  for (let at = 0; at < text.length; at++) {
    hash = rolled(hash, text.charCodeAt(at));
    const candidates = anchors.get(hash);
    if (!candidates) continue;
    for (const { name, form, end: anchorEnd } of candidates) {
      const shift = at + 1 - anchorEnd;
      let [start, end] = [anchorEnd, anchorEnd];
      while (start > 0 && text[shift + start - 1] === form[start - 1]) start--;
      while (end < form.length && text[shift + end] === form[end]) end++;
      // All the anchors of one stretch find it, and the first is enough.
      const isFirst = anchorEnd - start < 2 * ANCHOR;
      if (isFirst && end - start >= Math.min(SHORTEST_PART, form.length))
        stretches.push({ name, start: shift + start, end: shift + end });
    }
  }
  return stretches;
}

export function finderOf(secrets: readonly Secret[]): (text: string) => Span[] {
  const anchors = anchorsOf(secrets);
  // A file is read one character to a byte.
  const literals = secrets.flatMap(({ name, value }) =>
    unique([value, Buffer.from(value).toString("latin1")]).map((form) => ({ name, value: form })),
  );
  return (text) => {
    if (secrets.length === 0) return [];
    const found = stretchesOf(anchors, squeeze(text));
    const places = found.length > 0 ? placesIn(text) : [];
    const disguised = found.map(({ name, start, end }) => ({
      name,
      start: places[start] ?? 0,
      end: (places[end - 1] ?? 0) + 1,
    }));
    // A value that is mostly punctuation, or in another script, is found only as it is.
    const literal = literals.flatMap(({ name, value }) => {
      const spans: Span[] = [];
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
        spans.push({ name, start: at, end: at + value.length });
      return spans;
    });
    return [...literal, ...disguised];
  };
}

/** Puts each span's name in its place. Spans that overlap become one. */
export function withoutSpans(text: string, spans: readonly Span[], mark = (name: string) => `[${name}]`): string {
  let clean = "";
  let done = 0;
  for (const { start, end, name } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start >= done) clean += text.slice(done, start) + mark(name);
    done = Math.max(done, end);
  }
  return clean + text.slice(done);
}
