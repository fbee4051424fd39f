import { renderUsage } from "citty";
import { blocks, section } from "../messages/layout.ts";
import { version } from "../os/build.ts";
import { asCitty, type Command } from "./command.ts";
import { COMMANDS, GROUPS } from "./commands.ts";

export async function overview(): Promise<string> {
  const groups = Object.entries(GROUPS).map(async ([heading, group]) =>
    section(
      heading,
      await Promise.all(
        Object.keys(group).map(async (name) => `${name.padEnd(12)}${(await COMMANDS.get(name)?.())?.description}`),
      ),
    ),
  );
  return blocks(
    `forge ${version()}: coding agents work through a plan unattended, and you approve the result.`,
    "Usage: forge [-C <folder>] <command> [--help]",
    ...(await Promise.all(groups)),
    "Exit codes: 0 fine, 1 red or parked, 2 refused, 3 stopped, 70 a fault in forge.",
  );
}

export const usage = async (name: string, command: Command): Promise<string> =>
  (await renderUsage(asCitty(name, command))).replaceAll("`", "").replace(/ +$/gm, "").trimEnd();
