import type { Ecosystem } from "./ecosystem.ts";

export const rust: Ecosystem = {
  hosts: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  caches: [".cargo/registry", ".cargo/git"],
  macCaches: [],
  settings: [
    { name: ".cargo/config.toml", folderVariable: "CARGO_HOME" },
    { name: ".cargo/config", folderVariable: "CARGO_HOME" },
    { name: ".cargo/credentials.toml", folderVariable: "CARGO_HOME", onlyCredentials: true },
  ],
  otherSettings: [".cargo/config.toml"],
  variables: /^CARGO(_|$)/,
  movesTheHome: /^CARGO_HOME$/,
};
