import { parse } from "smol-toml";
import { peek } from "../../os/files.ts";

// What a person's `args` tell Codex about its provider. Their config.toml is not loaded in a run.

/** A setting that is no valid TOML is plain text to Codex. */
const typedValue = (typed: string): unknown =>
  peek(() => parse(`value = ${typed}`).value) ?? typed.trim().replace(/^["']|["']$/g, "");

function flattened(key: string, value: unknown): [string, unknown][] {
  const isTable = typeof value === "object" && value !== null && !Array.isArray(value);
  return isTable
    ? Object.entries(value).flatMap(([inner, item]) => flattened(`${key}.${inner}`, item))
    : [[key, value]];
}

/** Each `-c key=value`, by its dotted key. A table comes as one entry for each of its keys. */
export function settingsIn(args: readonly string[]): Map<string, unknown> {
  const typed = args.flatMap((arg, index) => {
    const follows = args[index - 1] === "-c" || args[index - 1] === "--config";
    return follows ? arg : (/^(?:-c=?|--config=)(.+)/s.exec(arg)?.[1] ?? []);
  });
  return new Map(
    typed.flatMap((setting) => {
      const [key = "", ...value] = setting.split("=");
      return flattened(key.trim(), typedValue(value.join("=")));
    }),
  );
}
