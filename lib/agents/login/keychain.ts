// On macOS, Claude Code keeps its login in the Keychain, which is closed inside the sandbox.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { userInfo } from "node:os";
import { IS_MAC } from "../../sandbox/policy.ts";

/** A locked Keychain asks for its password, and at night nobody answers. */
const ASKING_MS = 10_000;

/** `Claude Code` holds an API key, and `Claude Code-credentials` a subscription. Each config folder has its own two. */
function keychainItem(name: string): string {
  const configFolder = process.env.CLAUDE_CONFIG_DIR;
  if (!configFolder) return name;
  const hash = createHash("sha256").update(configFolder.normalize("NFC")).digest("hex");
  return `${name}-${hash.slice(0, 8)}`;
}

/** What `security` prints, or nothing if it fails. */
function askKeychain(args: string[]): string | undefined {
  const { status, stdout } = spawnSync("security", args, { encoding: "utf8", timeout: ASKING_MS });
  return status === 0 ? stdout.trim() : undefined;
}

function lookUp(name: string, flags: string[]): string | undefined {
  if (!IS_MAC) return undefined;
  const account = process.env.USER || userInfo().username;
  return askKeychain(["find-generic-password", "-a", account, ...flags, "-s", keychainItem(name)]);
}

/** It does not read the secret. */
export const isInKeychain = (name: string): boolean => lookUp(name, []) !== undefined;

export function readKeychain(name: string): string | undefined {
  const secret = lookUp(name, ["-w"]);
  // `security` prints a value in hex if it is not plain ASCII.
  return secret && /^7b([\da-f]{2})+$/.test(secret) ? Buffer.from(secret, "hex").toString() : secret;
}

/** The authorities that a company has added to a Mac, such as its proxy's. */
export function keychainCertificates(): string[] {
  const found = IS_MAC && askKeychain(["find-certificate", "-a", "-p", "/Library/Keychains/System.keychain"]);
  return found ? [found] : [];
}
