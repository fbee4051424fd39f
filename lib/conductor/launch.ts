// Starting forge inside a service. The process is on its own from then on, so the conductor can end at any moment.
import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { cleanEnvironment } from "../git/git.ts";
import { localPath, type Repo } from "../git/repo.ts";
import { executable } from "../os/build.ts";
import { readJson, readText, writeWhole } from "../os/files.ts";
import { identify, isAlive, type ProcessId } from "../os/processes.ts";
import type { Launch } from "../rules/services/conduct.ts";
import { oneLine, tail } from "../rules/text.ts";
import { randomCode } from "../store/records.ts";

type Note = Pick<Launch, "id" | "step" | "startedMs" | "before" | "failures"> & { process?: ProcessId };

export const launchFolder = (hub: Repo, feature: string, service: string): string =>
  localPath(hub, "conduct", feature, service);

export function readLaunch(folder: string): Launch | undefined {
  const note = readJson<Note>(join(folder, "launch.json"));
  if (!note) return undefined;
  // In this order, a process that ends in between is still seen with its status.
  const alive = note.process !== undefined && isAlive(note.process);
  const status = readText(join(folder, `${note.id}.status`))?.trim();
  const lastWords = alive ? "" : oneLine(tail(readText(join(folder, `${note.id}.log`)) ?? "", 280));
  return { ...note, alive, status: status ? Number(status) : undefined, lastWords };
}

/** A service that pins its own forge gets that one. */
export function launch(
  folder: string,
  root: string,
  args: readonly string[],
  facts: Pick<Note, "step" | "before" | "failures">,
): void {
  const note: Note = { ...facts, id: randomCode(), startedMs: Date.now() };
  const save = () => writeWhole(join(folder, "launch.json"), JSON.stringify(note));
  save();
  const forge =
    [join(root, "node_modules/forge-harness/bin/forge.cjs")].find((file) => existsSync(file)) ?? executable();
  const log = openSync(join(folder, `${note.id}.log`), "a");
  const argv = ["-c", '"$@"; echo $? > "$0"', join(folder, `${note.id}.status`), process.execPath, forge, ...args];
  const child = spawn("/bin/sh", argv, {
    cwd: root,
    env: cleanEnvironment(),
    detached: true,
    stdio: ["ignore", log, log],
  }).on("error", () => {});
  closeSync(log);
  child.unref();
  note.process = child.pid === undefined ? undefined : identify(child.pid);
  save();
}
