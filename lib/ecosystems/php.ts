import type { Ecosystem } from "./ecosystem.ts";

export const php: Ecosystem = {
  name: "PHP",
  manifests: { "composer.json": ["composer.lock"] },
  dependencies: /^vendor$/,

  testFiles: ["**/*{Test,Tests,Spec}.php"],
  runnerSettings: ["phpunit.xml*"],

  privateFolders: [".composer"],

  hosts: ["packagist.org", "repo.packagist.org"],
  // Packagist has only the index. The packages themselves come from GitHub.
  sharedHosts: { file: "composer.json", hosts: ["api.github.com", "codeload.github.com"] },
  caches: [".cache/composer"],
  macCaches: ["Library/Caches/composer"],
  settings: [{ name: ".config/composer/auth.json", onlyCredentials: true }],
  otherSettings: [],
  variables: /^COMPOSER(_|$)/,
};
