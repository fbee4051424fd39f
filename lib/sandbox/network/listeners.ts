import { peekFile } from "../../os/files.ts";
import { unique } from "../../rules/lists.ts";

/** A row of the kernel's table for a socket that listens on loopback, or on every address. */
const LISTENING = /^\s*\d+: (?:0+|0100007F|0{24}01000000|0{16}FFFF00000100007F):([\dA-F]{4}) \S+ 0A /gm;

/** The ports on which something listens on the machine's own loopback. It connects to none of them. */
export function listeningPorts(): number[] {
  const tables = ["tcp", "tcp6"].map((name) => peekFile(`/proc/net/${name}`) ?? "");
  return unique([...tables.join("").matchAll(LISTENING)].map(([, port = ""]) => Number.parseInt(port, 16)));
}
