// Writing blobs and trees in process. isomorphic-git is trusted with loose objects only; git does all reading.
import fs from "node:fs";
import { writeWhole } from "../os/files.ts";
import { groupBy } from "../rules/lists.ts";
import { readObjects } from "./cat-file.ts";
import type { FileChange } from "./objects.ts";
import type { Repo } from "./repo.ts";

/** isomorphic-git writes straight to the object's final name, where a kill or a full disk would leave half of it. */
const wholeFs = {
  promises: {
    ...fs.promises,
    writeFile: async (file: string, bytes: Uint8Array) => writeWhole(file, bytes, { durable: true, mode: 0o444 }),
  },
};

export async function writeObject(repo: Repo, type: "blob" | "tree" | "commit", object: Uint8Array): Promise<string> {
  const { writeObject: write } = await import("./isomorphic.ts");
  return write({ fs: wholeFs, gitdir: repo.common, type, object, format: "content" });
}

/** Content for a plain file, an existing object, or `null` to delete. */
export type Edit = string | Uint8Array | { mode: string; oid: string } | null;

export const asEdit = ({ path, status, mode, oid }: FileChange): [string, Edit] => [
  path,
  status === "D" ? null : { mode, oid },
];

const TREE = "40000";

/** Names are latin1, one character to a byte, so that any name survives and sorts as git sorts it. */
function entriesOf(bytes: Buffer = Buffer.alloc(0)) {
  const entries = new Map<string, { mode: string; oid: string }>();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(32, at);
    const nul = bytes.indexOf(0, space);
    entries.set(bytes.toString("latin1", space + 1, nul), {
      mode: bytes.toString("latin1", at, space),
      oid: bytes.toString("hex", nul + 1, nul + 21),
    });
    at = nul + 21;
  }
  return entries;
}

/** The tree of `base` with the edits made. */
export async function editTree(repo: Repo, base: string, edits: Iterable<readonly [string, Edit]>): Promise<string> {
  const all = [...edits].map(([path, edit]) => ({ names: path.split("/"), edit }));
  const folders = [
    ...new Set(["", ...all.flatMap(({ names }) => names.map((_, depth) => names.slice(0, depth).join("/")))]),
  ];
  const objects = await readObjects(
    repo,
    folders.map((folder) => `${base}:${folder}`),
  );
  const existing = new Map(
    folders.map((folder, index) => [folder, objects[index]?.type === "tree" ? objects[index].bytes : undefined]),
  );

  async function write(here: typeof all, depth: number, folder: string): Promise<string | undefined> {
    const entries = entriesOf(existing.get(folder));
    for (const [name = "", group] of groupBy(here, ({ names }) => names[depth])) {
      const key = Buffer.from(name).toString("latin1");
      const inside = group.filter(({ names }) => names.length > depth + 1);
      const own = group.findLast(({ names }) => names.length === depth + 1)?.edit;
      const subtree =
        inside.length > 0 && !own ? await write(inside, depth + 1, folder ? `${folder}/${name}` : name) : undefined;
      if (subtree) entries.set(key, { mode: TREE, oid: subtree });
      else if (own === null || own === undefined) entries.delete(key);
      else if (typeof own === "object" && "oid" in own) entries.set(key, own);
      else entries.set(key, { mode: "100644", oid: await writeObject(repo, "blob", Buffer.from(own)) });
    }
    if (entries.size === 0 && depth > 0) return undefined;
    const rows = [...entries].map(([name, { mode, oid }]) => ({
      name,
      mode,
      oid,
      order: mode === TREE ? `${name}/` : name,
    }));
    rows.sort((a, b) => (a.order < b.order ? -1 : 1));
    return writeObject(
      repo,
      "tree",
      Buffer.concat(
        rows.flatMap(({ name, mode, oid }) => [Buffer.from(`${mode} ${name}\0`, "latin1"), Buffer.from(oid, "hex")]),
      ),
    );
  }
  return (await write(all, 0, "")) ?? base;
}

/** A commit's tree without `.forge/`: records come and go without changing what was tested. */
export const codeTree = (repo: Repo, commit: string): Promise<string> => editTree(repo, commit, [[".forge", null]]);

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
