import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../git/git.ts";
import { gitConfig } from "../git/git.ts";
import { lines } from "../messages/layout.ts";
import { shell } from "../os/child.ts";
import { runCommand } from "../os/command.ts";
import { which } from "../os/which.ts";
import type { Problem } from "../rules/refusal.ts";
import { oneLine } from "../rules/text.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import type { Policy } from "./policy.ts";
import { IS_MAC } from "./policy.ts";
import { seatbeltProfile } from "./seatbelt.ts";
import { scratchHome, temporaryFolders } from "./temporary.ts";

// Whether this machine has a sandbox that works. A canary proves it each time, and nothing falls back in silence.

export type Isolation =
  | { is: "sandbox"; program: string }
  /** A person has switched it off, for this machine. */
  | { is: "off" }
  | { is: "missing"; why: string };

/** Where programs and their libraries are. Most of these exist on one system only. */
export const SYSTEM_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/etc/resolv.conf", "/opt", "/sys"],
  ...["/nix/store", "/gnu/store", "/run/current-system", "/snap", "/var/cache/fontconfig"],
  ...(IS_MAC ? ["/System", "/Library", "/Applications", "/private/var/db", "/private/var/select"] : []),
];

/** What stands before a command to put it in the sandbox. */
export function sandboxCommand(program: string, policy: Policy): string[] {
  return [program, ...(IS_MAC ? ["-p", seatbeltProfile(policy)] : bubblewrapArguments(policy))];
}

/** Has a command write inside its folder, write outside of it, and read a planted file. Only the first may work. */
async function whyCanaryFails(program: string): Promise<string | undefined> {
  mkdirSync(scratchHome(), { recursive: true, mode: 0o700 });
  const outside = mkdtempSync(join(scratchHome(), "forge-canary-"));
  const [inside, tmp] = [join(outside, "inside"), join(outside, "tmp")];
  const planted = randomUUID();
  try {
    for (const folder of [inside, tmp]) mkdirSync(folder);
    writeFileSync(join(outside, "planted"), planted);
    const policy: Policy = {
      cwd: inside,
      read: SYSTEM_FOLDERS,
      write: [inside],
      ...temporaryFolders(),
      tmp,
      network: "own",
      outlivesForge: false,
    };
    const script = 'echo > made; read -r line < ../planted; echo "$line"; echo > ../escaped';
    const { output } = await runCommand([...sandboxCommand(program, policy), ...shell(script)], {
      cwd: inside,
      env: {},
      timeoutMs: 20_000,
    });
    if (!existsSync(join(inside, "made"))) return `it does not start (${oneLine(output)})`;
    if (existsSync(join(outside, "escaped"))) return "it lets a command write outside its folder";
    return output.includes(planted) ? "it lets a command read outside its folder" : undefined;
  } finally {
    rmSync(outside, { recursive: true, force: true });
  }
}

/** The switch is in git's config, and so belongs to the machine. No commit can flip it. */
export async function readIsolation(place: Place): Promise<Isolation> {
  if ((await gitConfig(place, "--type=bool", "forge.sandbox")) === "false") return { is: "off" };
  const name = IS_MAC ? "sandbox-exec" : "bwrap";
  const program = which(name, place.root);
  if (!program) return { is: "missing", why: `${IS_MAC ? name : "bubblewrap"} is not installed` };
  const why = await whyCanaryFails(program);
  return why ? { is: "missing", why: `${name} fails its canary: ${why}` } : { is: "sandbox", program };
}

export function missingSandboxProblem(why: string): Problem {
  return {
    problem: `There is no sandbox for agents and their code: ${why}.`,
    cure: lines(
      IS_MAC
        ? "macOS lets no sandbox start inside another, such as that of an agent. Run forge from a plain terminal."
        : [
            "Install it: apt install bubblewrap, or dnf install bubblewrap.",
            "  On Ubuntu 24.04, AppArmor has to allow it: apt install apparmor-profiles, and then",
            "  apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict (copy it to /etc/apparmor.d to keep it).",
            "  A container has to allow user namespaces, and most do not.",
          ],
      "Or, where the machine or the container is itself the sandbox: git config forge.sandbox off",
    ),
  };
}
