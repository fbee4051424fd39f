// The files of a change, and the diff of each.
import { parsePatch } from "diff";
import { useMemo } from "preact/hooks";
import { count } from "../../rules/amounts.ts";
import type { ShownFile } from "../data.ts";
import { highlighted, type Token } from "./highlight.ts";
import { Command, Fold, Sizes, useFolded } from "./parts.tsx";
import { placeId } from "./route.ts";

interface Row {
  key: string;
  kind: "added" | "removed" | "same" | "gap";
  old?: number;
  now?: number;
  tokens: Token[];
}

/** A file with more changed lines than this starts folded, and so do all after this many lines in one card. */
const OPEN_LINES = 400;
const OPEN_LINES_OF_CARD = 1500;

const KINDS: Record<string, Row["kind"]> = { "+": "added", "-": "removed" };

function rowsOf({ path, hunks }: ShownFile): Row[] {
  return (parsePatch(hunks)[0]?.hunks ?? []).flatMap(({ oldStart, newStart, lines: all }) => {
    const lines = all.filter((line) => !line.startsWith("\\"));
    const side = (without: string) =>
      highlighted(
        path,
        lines.filter((line) => !line.startsWith(without)).map((line) => line.slice(1)),
      );
    const [before, after] = [side("+"), side("-")];
    let [oldAt, newAt] = [0, 0];
    const rows = lines.map((line): Row => {
      const kind = KINDS[line.charAt(0)] ?? "same";
      const tokens = (kind === "removed" ? before[oldAt] : after[newAt]) ?? [];
      const old = kind === "added" ? undefined : oldStart + oldAt++;
      const now = kind === "removed" ? undefined : newStart + newAt++;
      return { key: `${old}:${now}`, kind, old, now, tokens };
    });
    const gap: Row = { key: `gap ${oldStart}`, kind: "gap", tokens: [{ text: `Line ${newStart}` }] };
    return newStart > 1 ? [gap, ...rows] : rows;
  });
}

function Lines({ card, file, target }: { card: string; file: ShownFile; target: string }) {
  const rows = useMemo(() => rowsOf(file), [file.hunks]);
  return (
    // biome-ignore lint/a11y: A region that scrolls has to be reachable by the keyboard.
    <div class="diff" tabIndex={0} role="group" aria-label={`The diff of ${file.path} in ${card}`}>
      {rows.map(({ key, kind, old, now, tokens }) => {
        const id = now === undefined ? undefined : placeId(card, file.path, now);
        return (
          <div
            key={key}
            id={id}
            tabIndex={id === target ? -1 : undefined}
            class={`line ${kind}${id === target ? " cited" : ""}`}
          >
            <span class="number" data-text={old} />
            <span class="number" data-text={now} />
            <code>{tokens.map(({ text, kind: name }) => (name ? <span class={name}>{text}</span> : text))}</code>
          </div>
        );
      })}
    </div>
  );
}

function Body({ card, file, target }: { card: string; file: ShownFile; target: string }) {
  if (file.hunks) return <Lines card={card} file={file} target={target} />;
  const why = file.binary ? "This is a binary file." : "No line has changed.";
  return (
    <div class="note">
      {file.omitted ? "This diff is not in the page. Read it in a terminal:" : why}
      {file.omitted && <Command text={`forge diff ${card}`} />}
    </div>
  );
}

function totalsOf(files: readonly ShownFile[]) {
  const total = (key: "added" | "removed") => files.reduce((sum, file) => sum + file[key], 0);
  return { added: total("added"), removed: total("removed") };
}

interface FilesProps {
  card: string;
  files: readonly ShownFile[];
  target: string;
  opens?: boolean;
}

export function Files({ card, files, target, opens = true }: FilesProps) {
  const isTarget = ({ path }: ShownFile) => target.replace(/:\d+$/, "") === placeId(card, path);
  const [first, more] = useFolded(files, 300, "file");
  const shown = files.filter((file, index) => index < first.length || isTarget(file));
  let opened = 0;
  return (
    <>
      {shown.map((file) => {
        const size = file.added + file.removed;
        opened += size <= OPEN_LINES ? size : 0;
        const summary = (
          <>
            <code class="path">{file.from ? `${file.from} → ${file.path}` : file.path}</code>
            {file.status !== "changed" && <span class="quiet">{file.status}</span>}
            {file.binary ? <span class="sizes quiet">binary</span> : <Sizes {...file} />}
          </>
        );
        return (
          <Fold
            key={file.path}
            id={placeId(card, file.path)}
            class="file"
            summary={summary}
            startsOpen={opens && size <= OPEN_LINES && opened <= OPEN_LINES_OF_CARD}
            isWanted={isTarget(file)}
            content={() => <Body card={card} file={file} target={target} />}
          />
        );
      })}
      {more}
    </>
  );
}

export const FileCount = ({ files }: { files: readonly ShownFile[] }) => (
  <>
    {count(new Set(files.map(({ path }) => path)).size, "file")} <Sizes {...totalsOf(files)} />
  </>
);
