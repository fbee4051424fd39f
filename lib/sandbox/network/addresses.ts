// Whether a host's addresses may be connected to. A name that anybody can register can lead anywhere, loopback included.

import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";
import { networkInterfaces } from "node:os";
import { peek } from "../../os/files.ts";
import type { Listing } from "../../rules/network.ts";

/** Each range is an address, with or without `/bits`. */
export function subnets(...ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
    const [family, allBits] = address.includes(":") ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
    list.addSubnet(address, Number(bits ?? allBits), family);
  }
  return list;
}

/** A cloud machine's credentials are served from here. */
const LINK_LOCAL = subnets("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32", "100.100.100.200/32");
const THIS_MACHINE = subnets("127.0.0.0/8", "0.0.0.0/8", "::/127", "224.0.0.0/3", "ff00::/8");
const PRIVATE = subnets("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "fec0::/10");

const CLOSED: Record<Listing | "for-survey", BlockList[]> = {
  "by-name": [],
  "for-survey": [LINK_LOCAL],
  "by-wildcard": [LINK_LOCAL, THIS_MACHINE],
  "as-public": [LINK_LOCAL, THIS_MACHINE, PRIVATE],
};

/** A server that listens on all of the machine's addresses answers on its outer ones too. */
function ownAddresses(): BlockList {
  const own = Object.values(peek(networkInterfaces) ?? {}).flatMap((addresses) => addresses ?? []);
  return subnets(...own.map(({ address }) => address));
}

export function mayConnect(listing: keyof typeof CLOSED, { address, family }: LookupAddress): boolean {
  const closed = CLOSED[listing].includes(THIS_MACHINE) ? [...CLOSED[listing], ownAddresses()] : CLOSED[listing];
  return !closed.some((list) => list.check(address, family === 6 ? "ipv6" : "ipv4"));
}

export async function leadsHere(host: string): Promise<boolean> {
  const addresses = await lookup(host, { all: true }).catch(() => []);
  return addresses.some((address) => !mayConnect("by-wildcard", address));
}
