import { roomAt } from "../os/disk.ts";
import { expandedPath, peek } from "../os/files.ts";
import { worktreeHome } from "../project/forge-home.ts";
import type { Check } from "../rules/generated/formats.ts";
import { lacksRoom } from "../rules/review/environment.ts";
import { scratchHome } from "../sandbox/temporary.ts";
import type { CommandRunner } from "./command-runner.ts";

/** A sentence that names a full disk among those that the failed command could write to, if there is one. */
export function fullDisk({ repo, config }: CommandRunner, { output }: Check): string | undefined {
  const opened = config.sandbox.write.map((path) => expandedPath(repo.root, path));
  const rooms = [worktreeHome(repo), scratchHome(), repo.common, ...opened].flatMap(
    (folder) => peek(() => roomAt(folder)) ?? [],
  );
  const full = rooms.find((room) => lacksRoom(room, output));
  return full && `The disk is full: ${full.folder} has ${Math.floor(full.freeBytes / 2 ** 20)} MiB left.`;
}
