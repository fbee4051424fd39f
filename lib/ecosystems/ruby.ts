import type { Ecosystem } from "./ecosystem.ts";

export const ruby: Ecosystem = {
  hosts: ["rubygems.org", "index.rubygems.org"],
  caches: [],
  macCaches: [],
  // Bundler keeps a host's credential under that host's name, with two underscores for each dot.
  settings: [{ name: ".bundle/config", credentialKeys: /^BUNDLE_(?!(BUILD|LOCAL|MIRROR)__|GEM__[A-Z]+$).+__/ }],
  otherSettings: [".bundle/config"],
  variables: /^BUNDLE(_|$)/,
};
