// Writing records. Each is a new file with a name of its own, so clones merge without conflict.
import { randomBytes } from "node:crypto";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import type { Repo } from "../git/repo.ts";
import { baseOf } from "../git/repo.ts";
import { writeWhole } from "../os/files.ts";
import type { NewRecord } from "../rules/effects.ts";
import type { Formats } from "../rules/generated/formats.ts";
import { folderOf } from "./layout.ts";
import { outboxOf } from "./outbox.ts";
import { schemaProblems } from "./schema-problems.ts";

export const randomCode = (bytes = 4): string => randomBytes(bytes).toString("hex");

/** Checks the value first: a record that forge could not read back would stop every later command. */
export function toYaml<Name extends keyof Formats>(name: Name, value: Formats[Name]): string {
  // Agents' text can hold characters that the reader takes for a wrong encoding.
  const clean = JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === "string" ? item.replace(/[\0\ufffd\p{Cs}]/gu, "?") : item,
  );
  const problems = schemaProblems(name, structuredClone(clean));
  if (problems.length > 0)
    throw new Error(`forge made an invalid ${name}: ${problems.map(({ problem }) => problem).join(" ")}`);
  return stringify(clean, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** Puts a record in base's outbox. Only the write path calls this. */
export function addRecord(repo: Repo, { record, id, value }: NewRecord): void {
  const file = join(outboxOf(repo, baseOf(repo)), basename(folderOf(record)), `${id}.yaml`);
  // Losing a merge to a power cut costs nothing but merging again.
  writeWhole(file, toYaml(record, value), { durable: record !== "merge" });
}
