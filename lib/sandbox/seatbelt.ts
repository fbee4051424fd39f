import { dirname } from "node:path";
import { lines } from "../messages/layout.ts";
import { unique } from "../rules/lists.ts";
import type { Access, Policy } from "./policy.ts";
import { layoutOf } from "./policy.ts";

// A policy as a profile for macOS's sandbox-exec. Of the rules for one operation, the last that matches decides. But a
// rule for a narrow operation such as `file-read-data` beats any for `file-read*`, wherever it stands. So every rule
// about a folder names the same operations.

/** The Keychain's services, com.apple.SecurityServer and com.apple.securityd.xpc, are left out on purpose. */
const SERVICES = [
  // Users and groups, the temporary folder's name, settings, and logging.
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "system.DirectoryService.libinfo_v1"],
  ...["bsd.dirhelper", "cfprefsd.agent", "cfprefsd.daemon", "logd", "system.logger", "diagnosticd"],
  ...["system.notification_center", "distributed_notifications@Uv3", "PowerManagement.control", "sysmond"],
  // Some runtimes have the system judge a certificate, and ask it for the network's settings.
  ...["trustd", "trustd.agent", "SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration"],
  // Watching files, and what a headless browser needs.
  ...["FSEvents", "FontObjectsServer", "fonts", "lsd.mapdb", "coreservices.launchservicesd"],
  "audio.systemsoundserver",
].map((name) => `(global-name "com.apple.${name}")`);

/** A browser's processes find each other under names of their own. */
const BROWSERS = [
  "org.chromium.",
  "com.google.Chrome",
  "com.google.chrome",
  "com.microsoft.edgemac",
  "org.mozilla.",
].map((prefix) => `(global-name-prefix "${prefix}")`);

/** git and some package managers fail on a file of settings that they may not read, and do well without one. */
const AS_ABSENT = "(with errno ENOENT)";

/** Either process-info-pidinfo, which `deny default` leaves open, or kern.procargs would show the wrapper's variables. */
const BASICS = `(version 1)
(deny default)
(deny file-read* ${AS_ABSENT})
(allow process-exec process-fork ipc-posix* iokit-open iokit-get-properties system-socket pseudo-tty user-preference-read)
(deny process-info-pidinfo)
(allow signal process-info* process-info-pidinfo mach-priv-task-port (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow mach-lookup ${SERVICES.join(" ")})
(allow mach-register mach-lookup ${BROWSERS.join(" ")})
(allow file-read* (literal "/"))
(allow file-read* file-write* file-ioctl (subpath "/dev"))
(allow network-bind network-inbound (local ip "*:*"))`;

/** A filter on the local address would match every socket that is not bound yet, and so open everything. */
const OUTBOUND = {
  own: '(allow network-outbound (remote ip "localhost:*"))',
  host: '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
};

/** A shared folder holds the sockets of the person's own programs, such as their ssh agent. */
const MAY: Record<Access, { read: boolean; write: boolean; connect: boolean; listen: boolean }> = {
  hide: { read: false, write: false, connect: false, listen: false },
  share: { read: true, write: true, connect: false, listen: true },
  read: { read: true, write: false, connect: true, listen: false },
  write: { read: true, write: true, connect: true, listen: true },
};

/** A profile's strings know only these two escapes. */
const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&")}"`;

function rulesFor(path: string, access: Access): string[] {
  const { read, write, connect, listen } = MAY[access];
  const verb = (isAllowed: boolean) => (isAllowed ? "allow" : "deny");
  const where = `(subpath ${quoted(path)})`;
  return [
    read ? `(allow file-read* ${where})` : `(deny file-read* ${where} ${AS_ABSENT})`,
    `(${verb(write)} file-write* ${where})`,
    `(${verb(connect)} network-outbound (remote unix-socket ${where}))`,
    `(${verb(listen)} network-bind network-inbound (local unix-socket ${where}))`,
  ];
}

const parentsOf = (path: string): string[] =>
  dirname(path) === "/" ? [] : [dirname(path), ...parentsOf(dirname(path))];

/** Any folder or link can be asked about, since a path is resolved one step at a time. */
export function seatbeltProfile(policy: Policy): string {
  const rules = layoutOf(policy).rules.flatMap(({ path, access }) => rulesFor(path, access));
  // Some runtimes list each folder above the one that they run in.
  const parents = unique(parentsOf(policy.cwd)).map((path) => `(allow file-read-data (literal ${quoted(path)}))`);
  const onTheWay = "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))";
  return lines(BASICS, rules, OUTBOUND[policy.network], parents, onTheWay);
}
