// From a parsed shell word to what is known about its value.

import { posix } from "node:path";
import type { ParameterExpansionPart, ParameterOperation, ParsedScript, Word, WordPart } from "unbash";
import { type Arg, allOrNone, allPaths, pathsOf, staticArg } from "./actions.ts";

/** What is known of a variable, or of what a command prints. With neither field, nothing is. */
export interface Value {
  exact?: string;
  /** As in `Arg`. */
  likely?: string[];
  /** The items of an array, or a function's arguments. */
  words?: readonly Arg[];
}

export interface Lookup {
  /** There is none for a variable that the line has not set. */
  variable(name: string): Value | undefined;
  output(script: ParsedScript): Value;
}

/** A number, or a name without a folder. */
export const ANY_NAME: Value = { likely: ["*"] };

/** More words than this are not listed one by one. */
const MOST_WORDS = 64;

interface Piece {
  text: string;
  /** `one` is a part of one word, and `many` can be any number of words. */
  is: "text" | "glob" | "one" | "many";
  likely?: string[];
}

const NUMBERS = /^([!?#]|RANDOM|SECONDS|BASHPID|PPID|UID)$/;

function changesOnlyEnding(operation: ParameterOperation): boolean {
  if (operation.type === "Remove") return operation.operator.startsWith("%") && !operation.operand.text.includes("/");
  return operation.type === "Replace" && /^\.[^/]+$/.test(operation.pattern.text + operation.replacement.text);
}

function parameterValue({ parameter, prefix, index, operation }: ParameterExpansionPart, lookup: Lookup): Value {
  if (prefix === "#") return ANY_NAME;
  const whole = prefix ? {} : lookup.variable(parameter);
  const value = index && index.text !== "@" ? { likely: whole?.likely } : whole;
  if (!operation || (operation.type === "Default" && operation.operator.endsWith("?"))) return value ?? {};
  if (operation.type === "Default" && operation.operator.endsWith("-"))
    return value?.exact ? value : { likely: value?.likely ?? likelyOf(valueOfWord(operation.operand, lookup)) };
  // Another ending leaves the file in its folder.
  const paths = changesOnlyEnding(operation) ? likelyOf(value ?? {}) : undefined;
  return { likely: paths?.map((path) => posix.join(posix.dirname(path), "*")) };
}

export const valueOfArg = (arg: Arg): Value => (arg.kind === "static" ? { exact: arg.text } : { likely: pathsOf(arg) });

export const valueOfList = (words: readonly Arg[]): Value => ({ words, likely: allPaths(words) });

/** A value that is one of these. */
export const oneOf = (values: readonly Value[]): Value => ({ likely: allOrNone(values.map(likelyOf)) });

export const likelyOf = ({ exact, likely }: Value): string[] | undefined => (exact === undefined ? likely : [exact]);

function expansionValue(part: WordPart, lookup: Lookup): Value {
  if (part.type === "CommandExpansion") return part.script ? lookup.output(part.script) : {};
  if (part.type === "ParameterExpansion") return parameterValue(part, lookup);
  if (part.type !== "SimpleExpansion") return {};
  const name = part.text.slice(1);
  // The shell's own number is the same all through the line, so it can stand for itself.
  if (name === "$") return { exact: part.text };
  return NUMBERS.test(name) ? ANY_NAME : (lookup.variable(name) ?? {});
}

function piecesOf(part: WordPart, quoted: boolean, lookup: Lookup): Piece[] {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [{ text: part.value, is: "text" }];
    case "AnsiCQuoted":
      // bash ends this kind of string at a NUL.
      return [{ text: part.value.split("\0")[0] ?? "", is: "text" }];
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.flatMap((child) => piecesOf(child, true, lookup));
    case "Glob":
    case "ExtendedGlob":
      return [{ text: part.text, is: "glob" }];
    case "ProcessSubstitution":
      return [{ text: "/dev/fd/63", is: "text" }];
    case "ArithmeticExpansion":
      return [{ text: part.text, is: "one", ...ANY_NAME }];
    case "BraceExpansion":
      return [{ text: part.text, is: "many", likely: /^\{\w+\.\.\w+\}$/.test(part.text) ? ["*"] : undefined }];
    default: {
      const { exact, likely } = expansionValue(part, lookup);
      if (exact !== undefined && (quoted || /^[^\s*?[]+$/.test(exact))) return [{ text: exact, is: "text" }];
      const is = quoted && !part.text.includes("@") ? "one" : "many";
      return [{ text: part.text, is, likely: exact?.split(/\s+/).filter(Boolean) ?? likely }];
    }
  }
}

/** Each way to pick one item from every list. */
function combinations<Item>(lists: readonly (readonly Item[])[]): Item[][] | undefined {
  if (lists.reduce((product, { length }) => product * length, 1) > MOST_WORDS) return undefined;
  return lists.reduce<Item[][]>((all, list) => all.flatMap((picked) => list.map((item) => [...picked, item])), [[]]);
}

/** Once a word's start is known, a piece that is not stands for any name. */
function likelyPaths(pieces: readonly Piece[]): string[] | undefined {
  const choices = pieces.map(({ text, is, likely }) => (is === "text" || is === "glob" ? [text] : likely));
  if (choices[0] === undefined) return undefined;
  return combinations(choices.map((choice) => choice ?? ["*"]))?.map((parts) => parts.join(""));
}

function argOfPieces(all: readonly Piece[]): Arg {
  const pieces = all.filter(({ text }) => text !== "");
  const text = pieces.map((piece) => piece.text).join("");
  const has = (kind: Piece["is"]) => pieces.some(({ is }) => is === kind);
  if (!has("one") && !has("many")) return { text, kind: has("glob") ? "glob" : "static" };
  const likely = likelyPaths(pieces);
  if (has("many") || has("glob")) return { text: text.replace(/^"+/, ""), kind: "unknown", likely };
  return pieces[0]?.is === "text" ? { text, kind: "tail", likely } : { text: `"${text}"`, kind: "unknown", likely };
}

function withHome(word: Word, pieces: readonly Piece[], lookup: Lookup): Piece[] {
  const [first, ...rest] = pieces;
  if (!first || !word.text.startsWith("~")) return [...pieces];
  const home = /^~(\/|$)/.test(word.text) ? lookup.variable("HOME")?.exact : undefined;
  return [home ? { text: home + first.text.slice(1), is: "text" } : { text: first.text, is: "one" }, ...rest];
}

const PLAIN_BRACES = /^\{[\w./@+-]*(,[\w./@+-]*)+\}$/;

/** The words of `"$@"` or `"${array[@]}"`, if they are known. */
function listIn(parts: readonly WordPart[], lookup: Lookup): readonly Arg[] | undefined {
  const [quoted] = parts;
  const [list, other] = quoted?.type === "DoubleQuoted" && parts.length === 1 ? quoted.parts : [];
  return list && !other && /@\]?\}?$/.test(list.text) ? expansionValue(list, lookup).words : undefined;
}

/** The words that the shell makes of this one. */
export function argsOf(word: Word, lookup: Lookup): Arg[] {
  const parts = word.parts ?? [];
  const list = listIn(parts, lookup);
  if (list) return [...list];
  const [only] = parts;
  const whole = only && parts.length === 1 ? expansionValue(only, lookup).exact : undefined;
  if (whole !== undefined && !/[*?[]/.test(whole)) return whole.split(/\s+/).filter(Boolean).map(staticArg);
  const unexpanded = word.parts?.map((part) => piecesOf(part, false, lookup)) ?? [[{ text: word.value, is: "text" }]];
  const choices = unexpanded.map((pieces, index): Piece[][] => {
    const { type, text = "" } = parts[index] ?? {};
    if (type !== "BraceExpansion" || !PLAIN_BRACES.test(text)) return [pieces];
    return text
      .slice(1, -1)
      .split(",")
      .map((choice) => [{ text: choice, is: "text" }]);
  });
  const words = combinations(choices) ?? [unexpanded];
  const args = words.map((pieces) => argOfPieces(withHome(word, pieces.flat(), lookup)));
  return args.length > 1 ? args.filter(({ text }) => text !== "") : args;
}

/** For a place where the shell does not split a word, such as an assignment. */
export function valueOfWord(word: Word, lookup: Lookup): Value {
  const pieces = word.parts?.flatMap((part) => piecesOf(part, true, lookup)) ?? [{ text: word.value, is: "text" }];
  const { text, kind, likely } = argOfPieces(withHome(word, pieces, lookup));
  return kind === "static" || kind === "glob" ? { exact: text } : { likely };
}
