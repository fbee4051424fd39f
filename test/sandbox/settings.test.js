// Settings files are shown with their credentials taken out, and what is granted is cleaned.
import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { ECOSYSTEMS } from "../../lib/ecosystems/all.ts";
import { withoutSpans } from "../../lib/rules/secrets/disguises.ts";
import { credentialsIn, splitOffProxy } from "../../lib/rules/secrets/settings.ts";
import { AGENT, SLOW, test } from "../support/project.js";
import { sandboxed } from "../support/sandboxed.js";

const placeOf = (name) =>
  ECOSYSTEMS.flatMap(({ settings = [] }) => settings).find((place) => place.name === name) ?? {
    credentialKeys: /^extraheader$/i,
  };
const SECRET = "Zx81madeUpQ7v2Lk09TbWq55";
const HEX = "9f3b7c1e5a8d2f6b4e0c7a1d5f9b3e8c";

/** In each text, what stands between « and » has to go. */
test.for([
  [
    ".npmrc",
    `registry=https://r.test/\r\n//r.test/:_authToken=«${SECRET}»\r\nalways-auth=true\r\n; _auth = «${SECRET}»`,
  ],
  [".npmrc", `//r.test:8443/a/:_password="«${SECRET}»"\nregistry=https://«me:${SECRET}@»r.test/\naccess=public`],
  [".npmrc", `ca="-----BEGIN CERTIFICATE-----\\n${SECRET}\\n-----END CERTIFICATE-----"`],
  [".yarnrc", `"//r.test/:_authToken" "«${SECRET}»"\nregistry "https://r.test"`],
  [".yarnrc.yml", `npmRegistries:\n  //r.test:\n    npmAuthToken: «${SECRET}»\n    npmAuthIdent: '«me:${SECRET}»'`],
  [".bunfig.toml", `[install.scopes]\nme = { token = "«${SECRET}»", url = "https://r.test" }`],
  [".cargo/config.toml", `[registries.own]\nindex = "sparse+https://r.test/"\ntoken = "«Bearer ${SECRET}»" # Mine`],
  [
    ".m2/settings.xml",
    `<server><id>own</id><password>«${SECRET}»</password><value>Bearer «${SECRET}»</value></server>`,
  ],
  [".m2/settings.xml", `<property><name>Private-Token</name>\n<value>«${SECRET}»</value></property>`],
  [".gradle/gradle.properties", `org.gradle.caching=true\nownPassword=«two words»\ngpr.key=«${SECRET}»`],
  [".bundle/config", `BUNDLE_JOBS: "4"\nBUNDLE_GEMS__R__TEST: "«${SECRET}»"\nBUNDLE_BUILD__PG: "--with-pg"`],
  [".gitconfig", '[user]\n\tsigningkey = ssh-ed25519 AAAA\n[gpg "ssh"]\n\tprogram = /Applications/1Password.app/sign'],
  [".gitconfig", `[credential]\n\thelper = oauth\n\thelper = "!f() { echo password=«${SECRET}»; }; f"`],
  [".gitconfig", `[url "https://«${SECRET}@»host.test/"]\n[http]\n\textraHeader = «Authorization: Basic ${SECRET}»`],
  [".npmrc", `\ufeff//r.test/:_authToken=«plain-words» # For CI\nalways-auth=1\nemail=me@r.test`],
  [
    ".bundle/config",
    'BUNDLE_HTTPS://R__TEST/ACME/: "«me:words»"\nBUNDLE_GEM__FURY__IO: "«words»"\nBUNDLE_GEM__TEST: "rspec"',
  ],
  [
    ".gradle/gradle.properties",
    "nexusPass=«words»\nown_password : «words»\nownPassword «words»\n# Basic authentication",
  ],
  [".gradle/gradle.properties", `repo:«${SECRET}»\nlong=\\\n  «${SECRET}»\nurl=https://r.test/«${SECRET}»/acme`],
  [".yarnrc.yml", "npmScopes: { me: { npmAuthToken: «words» } }"],
  [".pip/pip.conf", "index-url = https://«me@acme.test:words@»r.test/simple\n# The password manager has it"],
  [".m2/settings.xml", `<!-- your password --><sonar.login>«${HEX}»</sonar.login><password>\n«words»\n</password>`],
  [
    ".gitconfig",
    `[user]\nsigningKey = 3AA5C34371567BD2\n[alias]\npass = log --oneline\n[core]\npager = /nix/store/${SECRET}/less`,
  ],
  [".netrc", `machine r.test login «${HEX}» password «x-oauth-basic»`],
  [".netrc", `machine r.test login me password «${SECRET}»\nmachine s.test\n  password «${SECRET}»`],
])("%s keeps all but its credentials: %j", ([name, marked]) => {
  const text = marked.replace(/[«»]/g, "");

  expect(withoutSpans(text, credentialsIn(text, placeOf(name)), () => "")).toBe(marked.replace(/«.*?»/g, ""));
});

test.for([
  [".npmrc", "noproxy=r.test\nhttps-proxy=http://p.test:3128/", "http://p.test:3128/", "noproxy=r.test\n"],
  [".pip/pip.conf", "[global]\nproxy = p.test:3128", "http://p.test:3128", "[global]\n"],
  [".config/go/env", "GOPROXY=https://r.test", undefined, "GOPROXY=https://r.test"],
  [
    ".m2/settings.xml",
    "<a><proxies><proxy><host>p.test</host><port>81</port></proxy></proxies></a>",
    "http://p.test:81",
    "<a></a>",
  ],
  [
    ".gradle/gradle.properties",
    "systemProp.https.proxyHost=p.test\nsystemProp.https.proxyPort=81",
    "http://p.test:81",
    "\n",
  ],
])("the proxy of %s is split off", ([name, text, url, rest]) => {
  expect(splitOffProxy(text, placeOf(name))).toEqual({ url, rest });
});

test("a password that is an ordinary word is a secret only after its key", async ({ project }) => {
  project.write("../.gradle/gradle.properties", "# Basic authentication\nSTORE_PASSWORD=sunshine\n");
  project.config({ review: { rounds: 1 } });
  project.agent({
    a: { engineer: ({ write }) => write("src/a.txt", "Add authentication and sunshine to STORE_PASSWORD.\n") },
    b: { engineer: ({ sh }) => void sh("cp ~/.gradle/gradle.properties src/b.txt") },
  });
  await project.night({ a: {}, b: {} }, 1);

  expect(await project.states()).toEqual({ a: "staged", b: "parked" });
});

sandboxed(
  "a check has the person's git identity and registry, from files that hold credentials",
  async ({ project }) => {
    project.useSandbox();
    project.write("../work/identity", `[user]\nemail = work@example.com\n[github]\ntoken = ${SECRET}\n`);
    project.git(`config --global include.path ${project.folder}/work/identity`);
    project.write("../elsewhere/npmrc", `registry=https://r.test/\n//r.test/:_authToken=${SECRET}\n`);
    project.env.NPM_CONFIG_USERCONFIG = project.path("../elsewhere/npmrc");
    project.config({
      setup: 'grep -q Zx81 "$NPM_CONFIG_USERCONFIG"',
      test: 'git config user.email | grep work@ && grep r.test "$NPM_CONFIG_USERCONFIG" && ! grep -rs Zx81made ~ /tmp/forge-*/elsewhere',
    });
    await project.ok("doctor");

    expect((await project.sh(`grep -rl ${SECRET} "$FORGE_HOME"`)).stdout).toBe("");
  },
);

sandboxed("whatever a child is granted is cleaned from what it prints", SLOW, async ({ project }) => {
  project.useSandbox();
  const values = Array.from({ length: 5 }, () => randomBytes(12).toString("hex"));
  project.write("../.npmrc", `//r.test/:_authToken=${values[0]}\n`);
  project.write("../.netrc", `machine r.test login me password ${values[1]}\n`);
  project.write("../.cloud/credentials", `[default]\ncloud_secret_access_key = ${values[2]}\n`);
  project.write("../.tool/auth.json", JSON.stringify({ provider: { refresh: values[3] } }));
  project.write("../bin/tool", "#!/bin/sh\ncat ~/.tool/auth.json >&2; cp ~/.tool/auth.json src/b.txt", 0o755);
  Object.assign(project.env, {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.https://r.test/.extraheader",
    GIT_CONFIG_VALUE_0: `Authorization: Bearer ${values[4]}`,
  });
  const prints = "cat ~/.npmrc ~/.netrc ~/.cloud/credentials; env | grep Bearer; false";
  const config = {
    setup: `if test -f src/a.txt; then ${prints}; fi`,
    review: { rounds: 1 },
    sandbox: { read: ["~/.cloud"] },
  };
  project.config(config);
  await project.night({ a: {} }, 1);
  project.config({
    ...config,
    agents: { default: AGENT, engineer: { use: "plain", run: "tool", price: { call: 0 } } },
  });
  await project.night({ b: { allow: ["src/b.txt"], verify: ["true"] } }, 1);

  const stored = project.git("log -p --all; cat $(find .git/forge -type f)");
  expect(stored).toMatch(/_authToken=\[~\/.npmrc\]/);
  expect((await project.parked()).b.cause).toBe("secret");
  expect(values.filter((value) => stored.includes(value))).toEqual([]);
});
