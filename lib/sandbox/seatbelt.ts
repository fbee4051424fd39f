import { lines } from "../messages/layout.ts";
import type { Policy } from "./policy.ts";
import { layoutOf } from "./policy.ts";

// A policy as a profile for macOS's sandbox-exec. In a profile, the last rule that matches decides.

const BASICS = `(version 1)
(deny default)
(allow process* sysctl-read mach-lookup ipc-posix* iokit-open system-socket pseudo-tty user-preference-read)
(allow signal (target same-sandbox))
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-read* file-write* file-ioctl (subpath "/dev"))
(allow network* (local ip "localhost:*") (remote ip "localhost:*"))`;

const HOST_NETWORK = `(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))`;

const RULES = {
  read: (where: string) => `(allow file-read* ${where})\n(deny file-write* ${where})`,
  write: (where: string) => `(allow file-read* file-write* network* ${where})`,
  hide: (where: string) => `(deny file-read-data file-write* ${where})`,
};

/** Seatbelt cannot put one folder in another's place, so there /tmp is closed, and TMPDIR is the way to temporary files. */
export function seatbeltProfile(policy: Policy): string {
  const rules = layoutOf(policy).rules.map(({ path, access }) => RULES[access](`(subpath ${JSON.stringify(path)})`));
  return lines(BASICS, policy.network === "host" && HOST_NETWORK, rules);
}
