// With the real husky, lefthook and pre-commit.

import { execSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/project.js";
import { sandboxed } from "../support/sandboxed.js";

const TOOLS = join(import.meta.dirname, "programs/node_modules/.bin");
const THEIRS = 'touch "$HOME/theirs-ran"';

const MANAGERS = {
  husky: { files: { ".husky/pre-push": `${THEIRS}\n` }, install: "husky" },
  lefthook: {
    files: {
      "lefthook.yml": `# Ours.\npre-push:\n  scripts:\n    ours.sh: { runner: sh }\n`,
      ".lefthook/pre-push/ours.sh": THEIRS,
    },
    install: "lefthook install",
  },
  "pre-commit": {
    files: {
      ".pre-commit-config.yaml": `repos:\n- repo: local\n  hooks:\n  - { id: ours, name: ours, language: system, always_run: true, pass_filenames: false, entry: 'sh -c ''${THEIRS}''' }\n`,
    },
    install: "pre-commit install -t pre-push -t post-merge",
  },
};

test.for(
  Object.keys(MANAGERS).flatMap((name) => [
    [name, "before"],
    [name, "after"],
  ]),
)("with %s installed %s forge, both hooks run", async ([name, order], { project }) => {
  const { files, install } = MANAGERS[name];
  const repo = await project.sibling("app", { init: false });
  project.write(
    "../bin/pre-commit",
    `#!/bin/sh\nexec ${execSync("command -v pre-commit", { encoding: "utf8" }).trim()} "$@"`,
    0o755,
  );
  repo.env.PATH += `:${TOOLS}`;
  for (const [path, text] of Object.entries(files)) repo.write(path, text, 0o755);
  repo.config({ test: "true" });
  repo.commit();
  if (order === "before") await repo.paste(install);
  await repo.ok("init");
  // Each of them writes its hooks anew at every install.
  await repo.paste(install);
  repo.commit();
  await repo.ok("doctor");

  await repo.night({ a: {} });
  expect((await repo.sh("git push origin forge/wave-1:main")).text).toContain("is refused");
  await repo.paste('rm -f "$HOME/theirs-ran" && forge land 1 && git push');
  expect(project.has("../theirs-ran")).toBe(true);

  await repo.ok("init", "--remove");
  for (const [path, text] of Object.entries(files)) expect(repo.read(path)).toBe(text);
  expect((await repo.exits(1, "doctor")).stdout).toContain("✗ pre-push fires");
});

sandboxed("lefthook keeps a card from what it forbids, though only the checkout has it", async ({ project }) => {
  project.useSandbox();
  const rule = "pre-commit:\n  commands:\n    words: { run: '! grep FORBIDDEN -r src' }\n";
  project.commit({ ".gitignore": "node_modules\n", "lefthook.yml": rule });
  await project.paste(
    `mkdir node_modules && cp -r ${TOOLS}/../lefthook* node_modules && node node_modules/lefthook/bin/index.js install`,
  );
  project.agent({ a: { engineer: ({ round, write }) => write("src/a.txt", round === 1 ? "FORBIDDEN\n" : "fine\n") } });

  await project.night({ a: {} });

  expect((await project.json("show", "a")).lost_rounds).toEqual([expect.stringContaining("pre-commit hook failed")]);
});
