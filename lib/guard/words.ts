// From a parsed shell word to what is known about its value.
import type { Word, WordPart } from "unbash";
import type { Arg } from "./actions.ts";

/** Variables whose value the guard knows, such as TMPDIR in a run. */
export type Known = Readonly<Record<string, string | undefined>>;

const PRINTS_REVISIONS =
  /^\$\(git (merge-base|rev-parse|rev-list|describe|branch --show-current)( (--(abbrev-ref|short|tags|abbrev=0|show-toplevel|max-parents=0)|\w[\w./@{}~^-]*))*\)$/;

interface Piece {
  text: string;
  is: "text" | "glob" | "one" | "many" | "revision";
}

function piecesOf(part: WordPart, quoted: boolean, known: Known): Piece[] {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [{ text: part.value, is: "text" }];
    case "AnsiCQuoted":
      // bash ends this kind of string at a NUL.
      return [{ text: part.value.split("\0")[0] ?? "", is: "text" }];
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.flatMap((child) => piecesOf(child, true, known));
    case "Glob":
    case "ExtendedGlob":
      return [{ text: part.text, is: "glob" }];
    case "ProcessSubstitution":
      return [{ text: "/dev/fd/63", is: "text" }];
    case "ArithmeticExpansion":
      return [{ text: part.text, is: "revision" }];
    default: {
      const value = known[/^\$\{?(\w+)\}?$/.exec(part.text)?.[1] ?? ""];
      if (typeof value === "string" && (quoted || !/[\s*?[]/.test(value))) return [{ text: value, is: "text" }];
      if (PRINTS_REVISIONS.test(part.text)) return [{ text: part.text, is: "revision" }];
      return [{ text: part.text, is: quoted && !part.text.includes("@") ? "one" : "many" }];
    }
  }
}

export function argOf(word: Word, known: Known): Arg {
  const pieces = word.parts?.flatMap((part) => piecesOf(part, false, known)) ?? [{ text: word.value, is: "text" }];
  const text = pieces.map((piece) => piece.text).join("");
  const has = (kind: Piece["is"]) => pieces.some(({ is }) => is === kind);
  if (has("many")) return { text: text.replace(/^"+/, ""), kind: "unknown" };
  if (has("one") && has("glob")) return { text: text.replace(/^"+/, ""), kind: "unknown" };
  // The opening quote tells those who read `unknown` that it is at least a single word.
  if (has("one"))
    return pieces.find((piece) => piece.text)?.is === "text"
      ? { text, kind: "tail" }
      : { text: `"${text}"`, kind: "unknown" };
  if (has("revision")) return { text, kind: "revision" };
  if (word.text.startsWith("~"))
    return /^~(\/|$)/.test(text) && known.HOME
      ? { text: known.HOME + text.slice(1), kind: has("glob") ? "glob" : "static" }
      : { text, kind: "tail" };
  return { text, kind: has("glob") ? "glob" : "static" };
}
