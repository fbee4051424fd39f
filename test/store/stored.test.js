// test/stored/v1/repository.tar.gz is a repository as forge 0.1.0 left it, with its worktrees: one card landed, two merged
// that only the staging branch knows of, one started by hand, one parked in the outbox, and one whose run was
// killed during its review. Its folder and its host's name have been replaced by placeholders.
import { hostname } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { PACKAGE, quote, test } from "../support/project.js";

async function unpack(project) {
  const sample = join(PACKAGE, "test/stored/v1/repository.tar.gz");
  const fillIn = `s#@FOLDER@#${project.folder}#g; s#@HOST@#${hostname()}#g`;
  project.env.TEST_AGENT = join(PACKAGE, "test/support/agent.cjs");
  await project.paste(`cd .. && rm -rf project && tar -xzf ${quote(sample)} --no-same-owner`);
  await project.paste(
    `cd .. && grep -rlI -e @FOLDER@ -e @HOST@ project forge | xargs perl -pi -e ${quote(fillIn.replaceAll("@", "\\@"))}`,
  );
}

const AS_LEFT = {
  landed: "done",
  merged: "staged",
  unmerged: "staged",
  started: "running",
  parked: "parked",
  cut: "ready",
};

test("a repository of format version 1 opens whole, and goes on where it was", async ({ project }) => {
  await unpack(project);
  expect(await project.states()).toEqual(AS_LEFT);

  await project.ok("unlock");
  await project.ok("finish", "started");
  const run = await project.night({}, 1);

  // The engineer and the reviewer of the card that was cut short had answered, and are not paid again.
  expect(project.calls(undefined, "cut").map(({ task }) => task)).toEqual(["manager"]);
  expect(run.calls).toBe(4);
  await project.paste("forge answer parked abandon && forge land 2");
  expect(project.files("main")).toEqual(
    ["base", "cut", "landed", "merged", "started", "unmerged"].map((id) => `src/${id}.txt`),
  );
  expect(project.read("src/started.txt")).toBe("by hand\n");
});

test("a merge that only staging knew of becomes a record at the first write", async ({ project }) => {
  await unpack(project);
  await project.paste("forge answer parked abandon && git branch -D forge/wave-2");
  await project.paste(
    "git for-each-ref --format='delete %(refname)' refs/forge/built refs/forge/staging | git update-ref --stdin",
  );

  expect(await project.states()).toEqual({ ...AS_LEFT, parked: "abandoned" });
});
