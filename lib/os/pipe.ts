// A real pipe for a child's output. Node's own "pipe" is a socket, which a script cannot open again as /dev/stderr.

import { execFileSync } from "node:child_process";
import { constants, existsSync, mkdirSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { dirname } from "node:path";

/** `file` is where the named pipe is kept. The caller closes `writeEnd` once the child has it. */
export function openPipe(file: string): { output: Socket; writeEnd: number } {
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    execFileSync("mkfifo", [file]);
  }
  const readEnd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(file, constants.O_WRONLY);
  return { output: new Socket({ fd: readEnd, readable: true, writable: false }), writeEnd };
}
