import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { matchesAny } from "../../lib/rules/plan/scope.ts";
import { test } from "../support/project.js";

const jsonLines = (rows) => `${rows.map((row) => JSON.stringify(row)).join("\n")}\n`;
const cardsOf = async (project) =>
  Object.fromEntries(
    await Promise.all(
      Object.keys(await project.states()).map(async (id) => [id, (await project.json("show", id)).card]),
    ),
  );
const blocks = (issue_id, depends_on_id, type = "blocks") => ({ issue_id, depends_on_id, type });

test("Beads: needs and priorities are kept, and what is left out is said", async ({ project }) => {
  expect(await project.refused("import", "beads")).toContain("bd export");
  project.write(
    ".beads/issues.jsonl",
    jsonLines([
      {
        id: "bd-1",
        title: "Schema",
        priority: 0,
        acceptance_criteria: "- Has users\n- Has posts",
        dependencies: [blocks("bd-1", "bd-1.2")],
      },
      {
        id: "bd-1.2",
        title: "API: v2",
        priority: 3,
        dependencies: [
          blocks("bd-1.2", "bd-1"),
          blocks("bd-1.2", "bd-3"),
          blocks("bd-1.2", "bd-9"),
          blocks("bd-1.2", "bd-5", "parent-child"),
        ],
      },
      { id: "bd-3", title: "Old", priority: 1, status: "closed" },
      { id: "bd-4", status: "tombstone" },
      { id: "bd-5", title: "Epic", priority: 2 },
      { _type: "memory" },
    ]),
  );

  expect((await project.ok("import")).stdout).toMatchInlineSnapshot(`
    "Imported 3 drafts
      schema  lacks allow, verify
      api-v2  lacks acceptance, allow, verify
      epic    lacks acceptance, allow, verify

    Left out
      finished: beads:bd-3
      deleted: beads:bd-4
      a memory, not a task: beads:memory-5
      it is not a need: beads:bd-1.2's parent-child link to bd-5
      it would close a cycle: beads:bd-1.2's need of beads:bd-1
      there is no such task: beads:bd-1.2's need of beads:bd-9

    Fill in what they lack, or have the planner propose it: forge plan --complete
    Then remove each card's draft line.
    "
  `);
  expect(await cardsOf(project)).toMatchObject({
    schema: { priority: 0, needs: ["api-v2"], acceptance: ["Has users", "Has posts"], draft: true },
    "api-v2": { title: "API: v2", priority: 3, needs: [] },
  });
});

test("an import can be repeated without duplicates or lost edits, and bad input imports nothing", async ({
  project,
}) => {
  const rows = ["Kept", "Deleted"].map((title) => ({ id: title, title }));
  project.write(".beads/issues.jsonl", jsonLines(rows));
  await project.ok("import");
  project.remove(".forge/cards/deleted.yaml");
  project.write(
    ".forge/cards/renamed.yaml",
    project.read(".forge/cards/kept.yaml").replace("title: Kept", "title: Mine"),
  );
  project.remove(".forge/cards/kept.yaml");
  const more = jsonLines([...rows, { id: "New", title: "New", dependencies: [blocks("New", "Kept")] }]);

  project.write(".beads/issues.jsonl", `${more}{ oops\n`);
  expect(await project.refused("import")).toContain("issues.jsonl:4");
  project.write(".beads/issues.jsonl", more);
  await project.ok("import");
  expect(Object.values(await cardsOf(project)).map(({ title, needs }) => [title, needs])).toEqual([
    ["Mine", []],
    ["New", ["renamed"]],
  ]);
});

test("Backlog.md: real files, older prefixes, duplicates, and a command that is never run", async ({ project }) => {
  const task = (path, matter, body = "") => project.write(`.backlog/${path}.md`, `---\n${matter}\n---\n${body}`);
  project.write(".backlog/config.yml", 'statuses: ["Open", "Shipped"]\nonStatusChange: touch ran\n');
  task(
    "tasks/back-100.1 - Parser",
    "id: BACK-100.01\ntitle: Parser\nstatus: Open\nassignee: @sam\npriority: high\nmodified_files: [src/parse.ts]",
    "## Description\n<!-- BEGIN -->\nRead it.\n\n## Acceptance Criteria\n- [ ] #1 Reads CRLF\n- [x] #2 Reads LF\n",
  );
  task(
    "tasks/back-100.2 - Printer",
    "id: BACK-100.2\ntitle: Printer\nstatus: Open\ndependencies: [task-100.1, task-7]",
  );
  task("tasks/back-100.2 - Twin", "id: back-100.2\ntitle: Twin\nstatus: Open");
  task("tasks/back-7 - Shipped", "id: BACK-7\ntitle: Shipped\nstatus: Shipped");
  task("completed/back-8 - Moved", "id: BACK-8\ntitle: Moved\nstatus: Open");
  await project.ok("import", "backlog");

  const cards = await cardsOf(project);
  expect(cards).toMatchObject({
    parser: { goal: "Read it.", priority: 1, acceptance: ["Reads CRLF", "Reads LF"], allow: ["src/parse.ts"] },
    printer: { needs: ["parser"] },
  });
  expect([Object.keys(cards), project.has("ran")]).toEqual([["parser", "printer", "twin"], false]);
});

test("Task Master: tags, mixed ids and subtasks", async ({ project }) => {
  const subtasks = [
    { id: 1, title: "Step", dependencies: [2, "3.1"] },
    { id: 2, title: "Finished step", status: "done" },
  ];
  const master = [
    { id: 1, title: "Base", priority: "critical" },
    { id: "2", title: "Top", dependencies: ["1", 4], subtasks },
    { id: 3, title: "Side" },
    { id: 4, title: "Done", status: "done" },
  ];
  project.write(
    ".taskmaster/tasks/tasks.json",
    JSON.stringify({ master: { tasks: master }, other: { tasks: [{ id: 1, title: "Base" }] } }),
  );
  await project.ok("import", "task-master");

  expect(await cardsOf(project)).toMatchObject({
    base: { priority: 0 },
    top: { needs: ["base", "side"], notes: "- Step\n  dependencies: 2, 3.1" },
    "base-2": { source: "taskmaster:other/1" },
  });
});

test("spec-kit: a phase is a card, and plan --complete proposes only what it lacks", async ({ project }) => {
  project.write(
    "specs/001-users/tasks.md",
    `## Phase 1: Setup
- [X] T001 Create src/app.py
## Phase 2: Foundation
- [ ] T002 Add src/db.py.
- [ ] a checkbox that is no task, in docs/no.md
## Phase 3: User Story 1 - Sign up (Priority: P1)
**Goal**: People can join.
**Independent Test**: A new user can log in.
- [ ] T012 [P] [US1] Create the model in src/models/user.py
**Checkpoint**: It works alone.
`,
  );
  await project.ok("import");
  project.agent({ "*": { cards: ({ proposal, context }) => ({ cards: context.complete.map((id) => proposal(id)) }) } });
  await project.ok("plan", "--complete");

  expect(await cardsOf(project)).toMatchObject({
    foundation: { allow: ["src/db.py"], needs: [], acceptance: ["It exists"] },
    "user-story-1-sign-up": {
      draft: true,
      needs: ["foundation"],
      acceptance: ["A new user can log in."],
      allow: ["src/models/user.py"],
      verify: ["test -f src/user-story-1-sign-up.txt"],
    },
  });
  expect(project.has(".forge/waves")).toBe(false);
});

test.for([
  [
    "a phase that is put in between",
    (project, titles) =>
      project.write(
        "specs/001/tasks.md",
        titles.map((title, n) => `## Phase ${n + 1}: User Story ${n + 1} - ${title}\n- [ ] T00${n} Work\n`).join(""),
      ),
  ],
  [
    "a task with an id that is taken",
    (project, titles) => {
      for (const title of titles)
        project.write(`backlog/tasks/back-1 - ${title}.md`, `---\nid: BACK-1\ntitle: ${title}\n---\n`);
    },
  ],
])("a second import brings %s, and nothing twice", async ([, write], { project }) => {
  write(project, ["Login"]);
  await project.ok("import");
  write(project, ["Audit", "Login"]);

  expect((await project.json("import")).cards).toMatchObject([{ title: expect.stringContaining("Audit") }]);
  expect((await project.json("import")).cards).toEqual([]);
});

test("nothing is dropped in silence, and no path is widened", async ({ project }) => {
  const task = (id, title, body = "") => `---\nid: ${id}\ntitle: ${title}\n---\n## Description\n${body}`;
  const marked =
    "<!-- SECTION:DESCRIPTION:BEGIN -->\nWhy.\n## Background\nHistory.\n<!-- SECTION:DESCRIPTION:END -->\n";
  const subtasks = [{ id: 1, title: "Step", details: "In detail." }];
  project.write(".beads/issues.jsonl", jsonLines([{ id: "bd-1", title: "Odd", description: "Shows \ufffd." }]));
  project.write("backlog/tasks/task-1.md", task("task-1", "Marked", marked));
  project.write("backlog/drafts/draft-1.md", task("draft-1", "Drafted"));
  project.write(".taskmaster/tasks/tasks.json", JSON.stringify({ tasks: [{ id: 1, title: "Stepped", subtasks }] }));
  project.write(
    "specs/x/tasks.md",
    "## Phase 1: One\n- [ ] T1 Run go test ./... and ./\n##\u00a0Phase\u00a02: Two\n- [ ] T2 Edit src/b.go\n",
  );
  await project.ok("import");

  expect(await cardsOf(project)).toMatchObject({
    odd: { goal: expect.stringContaining("Shows") },
    marked: { goal: "Why.\n## Background\nHistory." },
    drafted: { draft: true },
    stepped: { notes: "- Step\n  In detail." },
    one: { allow: [] },
    two: { allow: ["src/b.go"] },
  });
  expect(await project.refused("import", "beads", ".beads")).toContain("is a folder");
  expect(await project.refused("import", "backlog", "backlog/tasks/task-1.md")).toContain("is a file");
});

test("what a card has no key for goes into its notes", async ({ project }) => {
  const comments = [{ id: 7, author: "sam", text: "Mind the cache.", created_at: "2026-01-01" }];
  project.write(
    ".beads/issues.jsonl",
    jsonLines([{ id: "bd-1", title: "Bead", labels: ["api", "ui"], comments, updated_at: "now" }]),
  );
  project.write(
    "backlog/tasks/task-1.md",
    "---\nid: task-1\ntitle: Page\nmilestone: v2\n---\nAn opening.\n## Description\nWhy.\n## Definition of Done\n- [ ] Linted\n",
  );
  project.write(".taskmaster/tasks/tasks.json", JSON.stringify({ tasks: [{ id: 1, title: "Master", complexity: 8 }] }));
  project.write(
    "specs/x/tasks.md",
    "## Polish\n- [ ] T1 Tidy\n  - and dust\n```\n## Not a phase\n- [ ] T9 Sample\n```\n- [x] T2 Done\n",
  );
  project.write("specs/y/tasks.md", "Nothing yet.\n");

  expect((await project.json("import")).left_out).toMatchObject([{ source: "speckit:y" }]);
  expect(await cardsOf(project)).toMatchObject({
    bead: { notes: "labels: api, ui\ncomments: text: Mind the cache." },
    page: { goal: "Why.", notes: "An opening.\n## Definition of Done\n- [ ] Linted\n\nmilestone: v2" },
    master: { notes: "complexity: 8" },
    polish: { notes: "- [ ] T1 Tidy\n  - and dust\n```\n## Not a phase\n- [ ] T9 Sample\n```" },
  });
});

test("a path is imported whole or not at all", async ({ project }) => {
  const paths = ["app/[id]/page.tsx", "app/(auth)/layout.tsx", "src/crème.ts", "lib/{a,b}.ts", "Makefile.am", "docs/"];
  project.write(
    "specs/x/tasks.md",
    `## Phase 1: Paths\n- [ ] T1 Edit ${paths[0]}, (${paths[1]}), ${paths[2]}; ${paths[3]}, \`${paths[4]}\` and ${paths[5]}.\n- [ ] T2 Run pytest tests/... as https://example.com/a.html says\n`,
  );
  project.write(
    "backlog/tasks/task-1.md",
    '---\nid: task-1\ntitle: Wide\nmodified_files: [., "/", "**/*", src/a.ts]\n---\n',
  );

  expect((await project.json("import")).left_out).toHaveLength(3);
  expect(await cardsOf(project)).toMatchObject({
    paths: { allow: paths.with(0, "app/\\[id\\]/page.tsx").with(-1, "docs") },
    wide: { allow: ["src/a.ts"] },
  });
});

test("colour codes are no text, a title in another script gets its source as id, and an empty phase is named", async ({
  project,
}) => {
  project.write(
    ".beads/issues.jsonl",
    jsonLines([
      { id: "bd-1", title: "\x1b[32mGreen\x1b[0m" },
      { id: "bd-2", title: "Тема" },
    ]),
  );
  project.write("specs/x/tasks.md", "## Phase 1: One\n\x1b[1m- [ ] T1 Work\x1b[0m\n## Phase 2: Two\nTo be written.\n");
  const { cards, left_out } = await project.json("import");

  expect(cards.map(({ id }) => id)).toEqual(["green", "beads-bd-2", "one"]);
  expect(left_out).toMatchObject([{ source: "speckit:x/two" }]);
});

test("a bare file name in a spec-kit task is a path if the repository has that file", async ({ project }) => {
  project.commit({ "index.js": "", Makefile: "" });
  project.write(
    "specs/x/tasks.md",
    "## Phase 1: One\n- [ ] T1 Wire Node.js into index.js and the Makefile, as src does\n",
  );
  await project.ok("import");

  expect((await project.json("show", "one")).card.allow).toEqual(["index.js", "Makefile"]);
});

test("only the paths that a task is to change are allowed, and a bracket is no pattern", async ({ project }) => {
  const tasks = [
    "T1 Create src/h.ts (do NOT modify src/ or `package.json`)",
    "T2 Create `Card.tsx` in `src/ui/`, following specs/x/api.yaml",
    "T3 Edit app/[id]/page.tsx",
  ];
  project.write("specs/x/tasks.md", `## Phase 1: One\n${tasks.map((task) => `- [ ] ${task}\n`).join("")}`);
  const { left_out } = await project.json("import");
  const { allow } = (await project.json("show", "one")).card;

  expect(allow).toHaveLength(3);
  expect(["src/h.ts", "src/ui/Card.tsx", "app/[id]/page.tsx"].filter((path) => !matchesAny(path, allow))).toEqual([]);
  expect(matchesAny("app/i/page.tsx", allow)).toBe(false);
  expect(left_out.map(({ source }) => source.split(" ").at(-1))).toEqual(["src/", "package.json", "specs/x/api.yaml"]);
});

test("open work never counts as finished, and what has no card is named", async ({ project }) => {
  const task = (id, more, body = "") => `---\nid: ${id}\ntitle: Title of ${id}\n${more}\n---\n${body}`;
  project.write("backlog/config.yml", 'statuses: ["To Do", "Done", "Blocked"]\n');
  project.write(
    "backlog/tasks/1.md",
    task("task-1", "status: Blocked\ndependencies: [draft-2]", "Hide `<!-- more -->`."),
  );
  project.write("backlog/tasks/2.md", task("task-2", "status: To Do"));
  project.write("backlog/drafts/2.md", task("draft-2", "status: Draft"));
  project.write("backlog/archive/drafts/3.md", task("draft-3", "status: Draft"));
  project.write("specs/x/tasks.md", "## Phase 1: One\n- [x] T1 Done\n- [~] FIX-1 Begun\n## Notes\nBe brief.\n");
  project.write(
    ".beads/issues.jsonl",
    jsonLines([
      {
        id: "b1",
        title: "Bead",
        due_at: "May",
        metadata: { owner: "web" },
        dependencies: [{ type: "blocks", depends_on_id: "b2" }],
      },
      { id: "b2", status: "tombstone" },
    ]),
  );
  const { left_out } = await project.json("import");
  const card = async (id) => (await project.json("show", id)).card;

  expect(await card("title-of-task-1")).toMatchObject({ needs: ["title-of-draft-2"], notes: "Hide `<!-- more -->`." });
  expect((await card("one")).notes).toContain("FIX-1");
  expect((await card("bead")).notes).toBe("due_at: May\nmetadata: owner: web");
  expect(left_out.map(({ source }) => source).sort()).toEqual([
    "backlog:archived-3",
    "beads:b1's need of beads:b2",
    "beads:b2",
    "speckit:x/notes",
  ]);
});

const page = (id) => `---\nid: task-${id}\ntitle: Task ${id}\n---\n`;
const leftOutBy = async (project, ...args) =>
  Object.fromEntries((await project.json("import", ...args)).left_out.map(({ source, why }) => [source, why]));

test("each file of Backlog.md that is not read is named, with the reason", async ({ project }) => {
  const paths = [
    "task-0.md",
    "api/task-1.md",
    "folder.md/task-2.md",
    "task-3.markdown",
    "task-4.md.orig",
    "../task-5.md",
  ];
  for (const [id, path] of paths.entries()) project.write(`backlog/tasks/${path}`, page(id));
  project.write("backlog/tasks/.gitkeep", "");
  project.write("backlog/config.yml", "statuses: [Open, Done]\n");
  project.write(".backlog/tasks/task-6.md", page(6));
  symlinkSync("..", project.path("backlog/tasks/circle"));
  symlinkSync("nowhere", project.path("backlog/tasks/task-7.md"));

  expect(await leftOutBy(project)).toEqual({
    "backlog:backlog/tasks/api/task-1.md": "in a subfolder, which Backlog.md does not read either",
    "backlog:backlog/tasks/folder.md/task-2.md": "in a subfolder, which Backlog.md does not read either",
    "backlog:backlog/tasks/task-3.markdown": "not a .md file",
    "backlog:backlog/tasks/task-4.md.orig": "a hidden file or a backup",
    "backlog:backlog/task-5.md": "outside Backlog.md's folders of tasks",
    "backlog:backlog/tasks/circle": "not a .md file",
    "backlog:backlog/tasks/task-7.md": "a link that leads to no file",
    "backlog:.backlog": "only backlog is read",
  });
  await project.ok("import", "backlog", ".backlog");
  expect(Object.keys(await project.states())).toEqual(["task-0", "task-6"]);
});

test("Backlog.md's settings in the root name its folder and its statuses", async ({ project }) => {
  project.write("backlog.config.yml", "backlog_directory: plan/work\nstatuses: [Open, Shipped]\n");
  project.write("plan/work/tasks/task-1.md", page(1));
  project.write("plan/work/tasks/task-2.md", page(2).replace("title", "status: Shipped\ntitle"));

  expect(await leftOutBy(project)).toEqual({ "backlog:2": "finished" });
  expect(Object.keys(await project.states())).toEqual(["task-1"]);
});

test("the other tools' unread files and tags are named too", async ({ project }) => {
  project.write(".beads/issues.jsonl", jsonLines([{ id: "bd-1", title: "Bead" }]));
  project.write(".beads/other.jsonl", jsonLines([{ id: "bd-2", title: "Other" }]));
  const tasks = (title) => [{ id: 1, title }];
  const document = { tasks: tasks("Untagged"), metadata: {}, next: { tasks: tasks("Tagged") }, odd: { tasks: {} } };
  project.write(".taskmaster/tasks/tasks.json", JSON.stringify(document));
  project.write(".taskmaster/tasks/task_009.txt", "# Title: Only here\n");
  project.write("specs/api/001/tasks.md", "## Phase 1: Deep\n- [ ] T1 Work\n");
  project.write("specs/002/spec.md", "No tasks yet.\n");

  expect(await leftOutBy(project)).toEqual({
    "beads:.beads/other.jsonl": "of Beads' files, only issues.jsonl is read",
    "taskmaster:odd": "a tag without a list of tasks",
    "taskmaster:.taskmaster/tasks/task_009.txt": "of Task Master's files, only tasks.json is read",
    "speckit:specs/002/spec.md": "not a feature's tasks.md",
    "speckit:specs/api/001/tasks.md": "not a feature's tasks.md, so it is read only if you give its path",
  });
  expect(await leftOutBy(project, "speckit", "specs/api/001/tasks.md")).toEqual({});
  expect(await leftOutBy(project, "beads", ".beads/other.jsonl")).toEqual({});
  expect(Object.keys(await project.states()).sort()).toEqual(["bead", "deep", "other", "tagged", "untagged"]);
});
