import type { Ecosystem } from "./ecosystem.ts";

export const go: Ecosystem = {
  hosts: ["proxy.golang.org", "sum.golang.org"],
  // The module proxy sends the download of a large module there.
  sharedHosts: { manifest: "go.mod", hosts: ["storage.googleapis.com"] },
  caches: ["go/pkg", ".cache/go-build"],
  macCaches: ["Library/Caches/go-build"],
  settings: [{ name: ".config/go/env", variables: ["GOENV"] }, { name: "Library/Application Support/go/env" }],
  otherSettings: [],
  variables: /^GO(PROXY|AUTH|SUMDB)$/,
  movesTheHome: /^GO(PATH|MODCACHE|CACHE|TMPDIR)$/,
};
