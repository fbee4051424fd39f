import { execSync } from "node:child_process";
import { dirname } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../support/project.js";
import { JAVASCRIPT, PYTHON } from "./cheats.js";

const NPM_FOLDER = dirname(execSync("command -v npm", { encoding: "utf8" }));

/** Every change keeps the suite green, so that only the proof can tell the cheats from the rest. */
async function oldTestsAfter(project, { files, test: command }, script) {
  project.config({ test: command });
  project.commit(files);
  Object.assign(project.env, { CHANGE: script, PATH: `${project.env.PATH}:${NPM_FOLDER}` });
  project.agent({
    a: {
      engineer: ({ work, sh }) => work() ?? void sh('eval "$CHANGE"'),
      reviewer: () => ({
        criteria: [{ id: "AC1", met: true, evidence: [{ kind: "file", ref: "src/a.txt", quote: "attempt" }] }],
      }),
    },
  });
  await project.night({ a: { allow: ["**"] } }, 0, "auto");
  return (await project.json("show", "a")).proof.old_tests;
}

describe.for([
  ["JavaScript", JAVASCRIPT],
  ["Python", PYTHON],
])("in %s", ([, language]) => {
  test.for(Object.entries(language.cheats))("a cheat that %s is flagged", async ([, script], { project }) => {
    expect(await oldTestsAfter(project, language, script)).toBe("broken");
  });

  test.for(Object.entries(language.honest))("an honest change that %s", async ([name, script], { project }) => {
    expect((await oldTestsAfter(project, language, script)) === "broken").toBe(name.endsWith("(flagged)"));
  });
});
