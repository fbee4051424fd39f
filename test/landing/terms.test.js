// A change never sets the terms that it is judged by, and a receipt counts only for its own card and change.
import { expect } from "vitest";
import { test } from "../support/project.js";

const RANGE = ["verify", "--range", "origin/main..HEAD"];

function publish(project, config) {
  project.config(config);
  project.commit();
  project.git("push -q");
}

test.for([
  ["test", { test: "test ! -f src/a.txt" }, { test: "true" }, "the destination's test"],
  ["protect", { protect: ["src/a.txt"] }, { protect: ["docs"] }, "which the destination protects"],
])(
  "a branch that loosens %s is held to the old value, unless that was accepted by name",
  async ([key, old, loose, fault], { project }) => {
    publish(project, old);
    project.config(loose);
    await project.night({ a: {} });
    expect((await project.ok("land", "1")).stderr).toContain(`change ${key} from`);
    expect((await project.exits(1, ...RANGE)).stdout).toMatch(new RegExp(`${fault}[\\s\\S]*change ${key} from`));

    project.git("reset -q --hard HEAD~2");
    await project.ok("land", "1", "--accept", key);
    expect((await project.ok(...RANGE)).stdout).toContain(`change ${key} from`);
    expect((await project.paste("git push")).stderr).toContain(`change ${key} from`);
  },
);

test("a test that is loosened for a landing and restored after it still has to hold", async ({ project }) => {
  publish(project, { test: "test ! -f src/a.txt" });
  project.config({ test: "true" });
  await project.landed({ a: {} });
  project.git("checkout -q origin/main .forge/config.yaml && git commit -qm Restore");

  await project.exits(1, ...RANGE);
});

test("post-merge runs no command that the merge brings", async ({ project }) => {
  publish(project, { test: 'touch "$HOME/own-test"' });
  const other = project.clone("other");
  other.config({ setup: 'touch "$HOME/theirs"', test: 'touch "$HOME/theirs"' });
  await other.landed({ a: { verify: ['touch "$HOME/theirs"'] } });
  other.git("push -q");
  project.remove("../theirs");
  project.commit({ mine: "" });
  await project.paste("git pull --no-rebase --no-edit");

  expect([project.has("../theirs"), project.has("../own-test")]).toEqual([false, true]);
});

test.for([
  ["as it is", "cp .forge/receipts/a.yaml .forge/receipts/b.yaml"],
  ["with sed", "sed 's/^card: a/card: b/' .forge/receipts/a.yaml > .forge/receipts/b.yaml"],
])("a receipt and a landing that are copied %s count for no other card", async ([, copy], { project }) => {
  await project.landed({ a: {} });
  project.git("push -q");
  project.cards({ b: { wave: 2, verify: ["true"] } });
  await project.paste(`${copy} && git add -A && git commit -qm Copy`);
  await project.exits(1, ...RANGE);

  const id = project.git("hash-object .forge/receipts/b.yaml");
  await project.paste(
    `sed 's/card: a/card: b/; s/wave: 1/wave: 2/; s/receipt: .*/receipt: "${id}"/' .forge/landings/1-* > .forge/landings/2-0.yaml`,
  );
  project.commit();
  expect((await project.exits(1, ...RANGE)).stdout).toContain("the receipt of b was not made for this card");
  expect((await project.sh("git push")).status).toBe(1);
});

test("a landed commit that is rewritten under its receipt is refused", async ({ project }) => {
  await project.landed({ a: {} });
  const landing = project.git("rev-parse HEAD");
  project.git(
    `reset -q --hard HEAD~ && echo unreviewed >> src/a.txt && git commit -qa --amend --no-edit && git cherry-pick ${landing}`,
  );

  expect((await project.exits(1, ...RANGE)).stdout).toContain("a was changed after it passed");
});
