import type { Ecosystem } from "./ecosystem.ts";

export const javascript: Ecosystem = {
  hosts: [
    ...["registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
    // node-gyp fetches Node's headers, and the test tools fetch their browsers.
    ...["nodejs.org", "cdn.playwright.dev", "playwright.download.prss.microsoft.com"],
    ...["download.cypress.io", "cdn.cypress.io", "binaries.prisma.sh"],
  ],
  // Chromium and Firefox look for updates, and Next.js reports its use.
  chatter:
    /^(clients\d\.google\.com|android\.clients\.google\.com|.+\.gvt1\.com|(update|safebrowsing|content-autofill|optimizationguide-pa)\.googleapis\.com|.+\.(services|telemetry)\.mozilla\.(com|org)|detectportal\.firefox\.com|telemetry\.nextjs\.org)$/,
  caches: [
    ...[".npm", ".local/share/pnpm/store", ".cache/pnpm", ".cache/yarn", ".yarn/berry", ".bun/install/cache"],
    ...[".cache/node", ".cache/node-gyp", ".cache/deno", ".cache/ms-playwright", ".cache/Cypress", ".cache/puppeteer"],
  ],
  macCaches: [
    "Library/pnpm/store",
    ...["pnpm", "Yarn", "node", "node-gyp", "deno", "ms-playwright", "Cypress"].map((name) => `Library/Caches/${name}`),
  ],
  settings: [
    { name: ".npmrc", variables: ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"] },
    { name: ".yarnrc" },
    { name: ".yarnrc.yml", credentialKeys: /^npmAuthIdent$/ },
    { name: ".bunfig.toml" },
    { name: ".config/pnpm/rc" },
    { name: "Library/Preferences/pnpm/rc" },
  ],
  otherSettings: [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "/etc/npmrc",
    "/usr/etc/npmrc",
    "/usr/local/etc/npmrc",
  ],
  variables: /^(NPM|NODE_AUTH|YARN|PNPM|BUN|COREPACK)(_|$)/i,
  movesTheHome: /^(COREPACK_HOME|PNPM_HOME|(npm_config|YARN)_(cache|store)(_dir|_folder)?)$/i,
  publicVariables: /^((NEXT|NUXT|EXPO)_PUBLIC|VITE|REACT_APP|VUE_APP|GATSBY|NG_APP|STORYBOOK)_/,
  variablesInside({ proxyPort, node }): Record<string, string> {
    if (!proxyPort) return {};
    const proxy = `http://127.0.0.1:${proxyPort}`;
    return {
      // Yarn 2 and later read only their own variables.
      YARN_HTTP_PROXY: proxy,
      YARN_HTTPS_PROXY: proxy,
      // Node obeys the usual ones if it is asked to. Before Node 24, that prints a warning at every start.
      ...(node >= 24 && { NODE_USE_ENV_PROXY: "1" }),
    };
  },
};
