import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { peek } from "./files.ts";

export const isExecutable = (file: string): boolean =>
  peek(() => accessSync(file, constants.X_OK) ?? statSync(file).isFile()) ?? false;

/** Where the shell would find the program, when started in `cwd`. */
export function which(program: string, cwd: string): string | undefined {
  const folders = program.includes("/") ? [cwd] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}
