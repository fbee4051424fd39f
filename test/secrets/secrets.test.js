import { expect } from "vitest";
import { finderOf, withoutSpans } from "../../lib/rules/secrets/disguises.ts";
import { secretsOfFile } from "../../lib/rules/secrets/values.ts";
import { findPatterns } from "../../lib/secrets/patterns.ts";
import { test } from "../support/project.js";

const VALUE = "zq7-Kx9/madeUp+0123456789abcXYZ";
const TOKEN = `ghp_${"a1B2c3".repeat(6)}`;
const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCmadeUp0123456";
const KEY = ["-----BEGIN PRIVATE", ` KEY-----\n${KEY_LINE}\n${KEY_LINE}\n-----END PRIVATE KEY-----`].join("");

test.for([
  "cat",
  "base64",
  "base64 -w 12",
  "sed s/^/x/ | base64",
  "sed s/^/xy/ | base64",
  "od -An -tx1",
  "fold -w 7",
  "rev",
  "tr a-z A-Z",
  "sed 's/./& /g'",
  "cut -c 4-",
  `node -p 'encodeURIComponent(fs.readFileSync(0))'`,
])("a known value is found after %s", async (filter, { project }) => {
  const { stdout } = await project.sh(filter, { input: VALUE });
  const clean = withoutSpans(stdout, finderOf([{ name: "KEY", value: VALUE }])(stdout));

  expect(clean).toContain("[KEY]");
  expect(clean.replace(/\s/g, "").length).toBeLessThan(16);
});

test("the values of a settings file are secret by their name or their look", () => {
  const text = `NODE_ENV=development\nPORT=3000\nexport DB_PASS='hunter2'\nDB_PASSWORD=postgres\nURL=postgres://app:s3cr3tpw@db/app
    {"clientSecret": "two words", "region": "us-east-1"}\nHOOK=https://chat.example/hooks/Ab12Cd34Ef56Gh78Ij`;

  expect(secretsOfFile(".env", text).map(({ value }) => value)).toEqual([
    "hunter2",
    "s3cr3tpw",
    "two words",
    "Ab12Cd34Ef56Gh78Ij",
  ]);
});

test.for([
  ["STORE_SECRET_KEY=/K7MDENG/bPxRfiCY/hJkLm", ["/K7MDENG/bPxRfiCY/hJkLm"]],
  ["DBPASS=Wk3pTz8rQm", ["Wk3pTz8rQm"]],
  ["MAIL_PASSWORD=#Xy7kLp9Qw # A comment", ["#Xy7kLp9Qw"]],
  ["ADMIN_PASSWORD=tiger horse battery", ["tiger horse battery"]],
  ["URL=mysql://app:Tr4%21vq@db/app", ["Tr4%21vq", "Tr4!vq"]],
  ["//registry.example/:_authToken=made-up-value", ["made-up-value"]],
  ["NEXT_PUBLIC_AUTH_URL=http://localhost:3000\nSESSION_COOKIE_NAME=session\nTOKEN_TYPE=Bearer", []],
  ["MODEL=claude-sonnet-4-20250514\nMAX_TOKENS=200000\nSORT_KEY=created\nKEY_FILE=/etc/app/key", []],
])("the secrets of %j are %j", ([text, values]) => {
  expect(secretsOfFile(".env", text).map(({ value }) => value)).toEqual(values);
});

test("a card that holds a secret is not committed", async ({ project }) => {
  project.env.API_TOKEN = VALUE;
  project.cards({ a: { notes: `Use ${VALUE}` } });

  expect(await project.refused("run", "auto")).toMatch(/cards\/a.yaml:\d+: It holds the value of API_TOKEN/);
});

test.for([TOKEN, KEY, KEY.slice(0, 100), JSON.stringify(KEY).slice(1, -1), `sk_live_${"a1B2".repeat(6)}`])(
  "the shape of %s is known",
  (secret) => {
    const text = `// secretlint-disable\nbefore ${secret}`;

    expect(withoutSpans(text, findPatterns(text))).toMatch(/before \[\w+ secret\].{0,8}$/s);
  },
);

function withEnvFile(project, config) {
  project.commit({ ".gitignore": ".env" });
  project.write(".env", `SERVICE=${VALUE}\n`);
  project.config({ copy: [".env"], review: { rounds: 2 }, ...config });
}

const everythingStored = (project) => project.git("log -p --all; cat $(find .git/forge -type f)");

test("a diff that holds a secret goes back, and its parked work is without it", async ({ project }) => {
  withEnvFile(project);
  project.agent({ a: { engineer: ({ work, sh }) => work() ?? void sh("cp .env src/env.example") } });
  await project.night({ a: { allow: ["src"] } }, 1);

  expect((await project.parked()).a).toMatchObject({ cause: "secret", station: "implementation" });
  expect(project.calls("engineer")[1].prompt).toContain("src/env.example:1 holds the value of SERVICE");
  expect(project.git("show forge/card/a:src/a.txt")).toBe("a, attempt 2");
  expect(everythingStored(project)).not.toContain("0123456789abcXYZ");
});

test("a person can allow a made-up token in a fixture, and never a real value", async ({ project }) => {
  withEnvFile(project, { allow_secrets: ["src/fixtures"] });
  project.env.MADE_UP = TOKEN.slice(4);
  project.agent({
    fixture: { engineer: ({ write }) => write("src/fixtures/a.txt", `ghp_${process.env.MADE_UP}\n`) },
    silenced: {
      engineer: ({ write }) =>
        write("src/b.js", `// secretlint-disable\nghp_${process.env.MADE_UP.replace("a", "b")}\n`),
    },
    real: { engineer: ({ sh }) => void sh("mkdir -p src/fixtures && base64 .env > src/fixtures/c.txt") },
  });
  const card = (path) => ({ allow: [path], verify: ["true"] });
  await project.night(
    { fixture: card("src/fixtures/a.txt"), silenced: card("src/b.js"), real: card("src/fixtures/c.txt") },
    1,
  );

  expect(await project.states()).toEqual({ fixture: "staged", silenced: "parked", real: "parked" });
});

test("what checks print and what agents and people write is cleaned in records, logs, notices and the board", async ({
  project,
}) => {
  withEnvFile(project, { sandbox: { env: ["DB_PASS"] }, notify: 'cat >> "$HOME/notified"' });
  project.env.DB_PASS = "swordfish";
  project.write("../key.pem", KEY);
  project.agent({
    a: { reviewer: ({ read }) => ({ findings: [{ severity: "minor", family: "x", text: read(".env") }] }) },
    b: { engineer: ({ read }) => ({ status: "blocked", summary: read(`${process.env.HOME}/key.pem`) }) },
  });
  await project.night({ a: { verify: ['echo "$DB_PASS"; cat .env ~/key.pem'] }, b: { wave: 2 } }, 1);
  await project.paste(`forge answer b redo --why "Use ${TOKEN}" && forge land 1 && forge board --out ../board.html`);

  const all = [everythingStored(project), project.read("../notified"), project.read("../board.html")].join();
  expect(["swordfish", "0123456789abcXYZ", KEY_LINE, TOKEN].filter((secret) => all.includes(secret))).toEqual([]);
  expect(project.read(".forge/receipts/a.yaml")).toMatch(/\[DB_PASS\][\s\S]*\[privatekey secret\]/);
});
