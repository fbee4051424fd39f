// What could hide a known value from the scan, and what only looks like a secret.
import { execSync } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { finderOf } from "../../lib/rules/secrets/disguises.ts";
import { secretsOfFile, secretsOfVariable } from "../../lib/rules/secrets/values.ts";
import { findInFile } from "../../lib/secrets/in-file.ts";
import { findPatterns } from "../../lib/secrets/patterns.ts";
import { SLOW, test } from "../support/project.js";

const VALUE = "zq7Kx9madeUpW4h8T2v6NcXYZ";
const SECRETS = { findKnown: finderOf([{ name: "KEY", value: VALUE }]), findPatterns };
const kindsIn = (bytes, isAllowed = false) => [
  ...new Set(findInFile(bytes, SECRETS, isAllowed).map(({ kind }) => kind)),
];
const zip = (name, file) => `python3 -m zipfile -c ${name} ${file}`;
const frame = (body) => ["-----BEGIN RSA PRIVATE", ` KEY-----\n${body}\n-----END RSA PRIVATE KEY-----`].join("");

test.for([
  "gzip < env > out",
  "xz < env > out",
  "bzip2 < env > out",
  "tar czf out env",
  "gzip < env > env.gz && tar cf out env.gz",
  `${zip("inner.jar", "env")} && ${zip("out", "inner.jar")}`,
  `${zip("inner.zip", "env")} && cat /bin/sh inner.zip > out`,
  "gzip < env | base64 > out",
  "gzip < env | head -c -6 > out",
  "node -e 'fs.writeFileSync(`out`, zlib.brotliCompressSync(fs.readFileSync(`env`)))'",
  "{ printf '%%PDF\\nstream\\n'; node -e 'fs.writeSync(1, zlib.deflateSync(fs.readFileSync(`env`)))'; echo endstream; } > out",
  "iconv -t UTF-16 env > out",
])("a known value is found after: %s", (command, { project }) => {
  const pack = (value) => {
    project.write("../env", `${"# Settings\n".repeat(50)}KEY=${value}\n${"# Settings\n".repeat(50)}`);
    execSync(command, { cwd: project.folder });
    return readFileSync(project.path("../out"));
  };

  expect([kindsIn(pack(VALUE), true), kindsIn(pack("harmless"))]).toEqual([["value"], []]);
});

test("an archive that cannot be searched does not pass as clean, unless a person allows it", () => {
  const sevenZip = Buffer.concat([Buffer.from("377abcaf271c", "hex"), randomBytes(100)]);
  const deep = execSync(`echo x ${"| gzip ".repeat(12)}`);

  expect([kindsIn(sevenZip), kindsIn(deep), kindsIn(sevenZip, true)]).toEqual([["sealed"], ["sealed"], []]);
});

test("a value is found wherever it lies in a large file", SLOW, () => {
  for (const at of [2 * 2 ** 20 - 9, 25 * 2 ** 20]) {
    const bytes = Buffer.alloc(at + VALUE.length, "filler \n");
    bytes.write(VALUE, at);

    expect(findInFile(bytes, SECRETS, true).map(({ start }) => start)).toContain(at);
  }
});

test.for([
  "postgres://<user>:<password>@db.acme.io/app",
  `mysql://app:\${DB_PASSWORD}@db.acme.io/app`,
  "mongodb://scott:tiger@10.0.0.1/app",
  "https://x-access-token:some-token1234@git.acme.io/app",
  `ghp_${"x".repeat(36)}`,
  "ghp_1234567890abcdefghijklmnopqrstuvwxyz",
  `sk_live_${"0".repeat(24)}`,
  "xoxb-your-bot-token",
  "AKIAI44QH8DHBEXAMPLE",
  frame("YOUR_PRIVATE_KEY_HERE"),
  frame("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC\n<rest of key>"),
  frame("- ".repeat(200)),
  `ghp_${"xX".repeat(18)}`,
  "postgres://user:'+encodeURIComponent(pwd)+'@db.acme.io/app",
  frame("PasteYourPrivateKeyContentsHere"),
  frame("MIIEowIBAAKCAQEAq7Zk3Vb9madeUpX2w5Tn8Lr4Hs6Jd1Fg0Cy...\n..."),
])("%j is a placeholder", (text) => {
  expect(kindsIn(Buffer.from(`Use ${text} for this.`))).toEqual([]);
});

test.for(["postgres://app:Wk3pTz8rQm@db.acme.io/app", `glpat-${VALUE.slice(0, 8)}Hn4Rd8Bs2Lw6`])(
  "%j is none",
  (text) => {
    expect(kindsIn(Buffer.from(`Use ${text} for this.`))).toEqual(["shape"]);
  },
);

test("a value whose name says that it is public is no secret, unless it also says otherwise", () => {
  const lines = [
    "NEXT_PUBLIC_PROJECT_ID",
    "VITE_APP_ID",
    "STRIPE_PUBLISHABLE_KEY",
    "NEXT_PUBLIC_SECRET",
    "VITE_API_TOKEN",
    "SERVICE",
    "PUBLIC_REPO_TOKEN",
  ];
  const text = lines
    .map((name, index) => `${name}=a${index}b${index}c${index}d${index}e${index}f${index}g${index}h${index}`)
    .join("\n");

  expect([...new Set(secretsOfFile(".env", text).map(({ name }) => name))]).toEqual(lines.slice(3));
});

test("a packed value goes back to its engineer, and a public one and a placeholder pass", async ({ project }) => {
  project.commit({ ".gitignore": ".env" });
  project.write(".env", `SERVICE=${VALUE}\nNEXT_PUBLIC_MAPS=AIza${"Sy7Dk2Qw9".repeat(4).slice(1)}\n`);
  project.config({ copy: [".env"] });
  project.agent({
    a: {
      engineer: ({ round, sh }) =>
        void sh(
          round === 1
            ? "gzip < .env > src/a.txt"
            : "{ echo 'https://<user>:<password>@host.io'; grep PUBLIC .env; } > src/a.txt",
        ),
    },
  });
  await project.night({ a: {} });

  expect(project.calls("engineer").map(({ prompt }) => /holds the value of SERVICE, packed/.test(prompt))).toEqual([
    false,
    true,
  ]);
});

test("a test key parks its card at once with the line that allows it, and then the card passes", async ({
  project,
}) => {
  project.write("../key.pem", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh("cp ~/key.pem src/key.pem") } });
  project.config({ allow_secrets: ["fixtures"] });
  await project.night({ a: { allow: ["src/a.txt", "src/key.pem"] } }, 1);
  const { cause, reason, route } = (await project.parked()).a;

  expect([cause, project.calls().length]).toEqual(["secret", 1]);
  expect(reason).toContain("allow_secrets: [fixtures, src/key.pem]");
  project.config({ allow_secrets: ["fixtures", "src/key.pem"] });
  await project.paste(`${route} && forge run auto`);
  expect(project.git("show forge/card/a:src/key.pem")).toBe(project.read("../key.pem").trim());
});

test("a key is new though the repository holds another that begins alike", async ({ project }) => {
  const key = () => frame(`${"b3BlbnNzaC1rZXk".repeat(5)}\n${randomBytes(45).toString("base64")}`);
  project.commit({ "old.pem": key() });
  project.write("../new.pem", key());
  project.agent({
    a: { engineer: ({ sh }) => void sh("cp old.pem src/a.txt") },
    b: { engineer: ({ sh }) => void sh("cp ~/new.pem src/b.txt") },
  });
  await project.night({ a: {}, b: {} }, 1);

  expect(await project.states()).toEqual({ a: "staged", b: "parked" });
});

test("a private key in a variable does not make a secret of every key's frame", () => {
  const line = randomBytes(48).toString("base64");
  const header = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIB";
  const find = finderOf(secretsOfVariable({ name: "APP_PRIVATE_KEY", value: frame(`${header}\n${line}`) }));

  expect([find(frame(`${header}...`)).length, find(line).length > 0]).toEqual([0, true]);
});
