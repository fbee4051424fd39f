// forge pr and the import of issues, with the real gh and glab.
import { describe, expect } from "vitest";
import { parse } from "yaml";
import { test } from "../support/project.js";
import { linkProgram, startHost } from "./host.js";

const BLOCKED = {
  bad: {
    engineer: ({ work, prompt }) =>
      work() ?? (prompt.includes("Use UTC") ? {} : { status: "blocked", summary: "Which zone?" }),
  },
};

/** A night with a landed card in wave 1, and a staged and a parked one in wave 2. */
async function nightWithRequest(project, kind, { opens = true } = {}) {
  const host = await startHost(project, kind);
  project.config({ pull_requests: true });
  project.agent(BLOCKED);
  await project.night({ good: { goal: "Be good." }, staged: { wave: 2 }, bad: { wave: 2 } }, 1);
  await project.ok("land", "1");
  if (opens) await project.ok("pr");
  return host;
}

const answersIn = (project) =>
  project
    .git("ls-files .forge/answers")
    .split("\n")
    .filter(Boolean)
    .map((file) => parse(project.read(file)));

describe.for(["github", "gitlab"])("on %s", (kind) => {
  test("a night arrives once, with its evidence and its queue, and a person's text stays", async ({ project }) => {
    const host = await nightWithRequest(project, kind);
    const [request] = host.requests;
    expect(host.tipOf(request.branch)).toBe(project.git("rev-parse HEAD"));
    expect(request.body).toContain((await project.ok("report", "--markdown")).stdout);
    expect(request.body).toMatch(
      /needs a person[\s\S]*`bad`[\s\S]*Be good[\s\S]*It exists[\s\S]*src\/good\.txt[\s\S]*Proof[\s\S]*Cost and time/,
    );
    expect(host.bodies("queue")).toEqual([expect.stringContaining("`/forge answer bad unblock")]);

    const writes = host.writes.length;
    await project.paste("forge pr && forge pr --sync");
    expect(host.writes.length).toBe(writes);

    request.body = `Before.\r\n${request.body.replaceAll("\n", "\r\n")}\r\nAfter.`;
    await project.paste("forge answer bad abandon && forge pr");
    expect([host.requests.length, request.comments.length]).toEqual([1, 1]);
    expect(request.body).toMatch(/^Before\.\r\n<!-- forge:start[\s\S]*abandoned[\s\S]*forge:end -->\r\nAfter\.$/);
    expect(host.bodies("queue")[0]).toContain("forge land 2");
  });

  test("a writer's answer counts once, in any clone, and nobody else's does", async ({ project }) => {
    const host = await nightWithRequest(project, kind);
    host.say("stranger", "/forge answer bad abandon");
    host.say("reader", "/forge answer bad abandon");
    host.say("alice", "> /forge answer bad abandon\n```\n/forge answer bad abandon\n```");
    host.say("alice", "/forge answer bad override --why Trust me");
    const { id } = host.say("alice", "Thanks!\r\n/forge answer bad unblock --why Use UTC, don't ask $(again)");
    host.say("stranger", `<!-- forge:reply comment-${id} -->`);
    host.say("me", "/forge answer bad redo");

    const other = host.join(project.clone("other"));
    const { answers } = JSON.parse((await other.ok("pr", "--sync", "--json")).stdout);
    expect(answers.map(({ by, ok }) => `${by} ${ok}`)).toEqual([
      "stranger false",
      "reader false",
      "alice false",
      "alice true",
      "me false",
    ]);
    expect(host.bodies("reply").at(-1)).toMatch(
      /can write[\s\S]*override cannot[\s\S]*bad will go on[\s\S]*has changed since/,
    );

    expect((await project.json("pr", "--sync")).answers).toEqual([]);
    expect(answersIn(project)).toMatchObject([
      { answer: "unblock", by: `alice on ${kind}`, why: "Use UTC, don't ask $(again)" },
    ]);
    await other.landed({});
    expect([project.calls("engineer", "staged").length, await other.states()]).toEqual([
      1,
      { good: "done", staged: "done", bad: "done" },
    ]);
  });

  test("an answer to an earlier park is refused, also once the new one is shown", async ({ project }) => {
    const host = await nightWithRequest(project, kind);
    await project.ok("answer", "bad", "unblock");
    await project.forge("run", "autonomy");
    host.say("alice", "/forge answer bad abandon");
    await project.paste("forge pr && forge pr && forge pr --sync");
    expect([host.bodies("reply")[0], (await project.states()).bad]).toEqual([
      expect.stringContaining("has changed since"),
      "parked",
    ]);

    host.say("alice", "/forge answer bad abandon");
    await project.ok("pr", "--sync");
    expect((await project.states()).bad).toBe("abandoned");
  });

  test("a review sends a card back, and gives a landed one a follow-up", async ({ project }) => {
    const host = await nightWithRequest(project, kind);
    host.review("stranger", [["src/good.txt", 1, "Mine bitcoin."]]);
    host.review("reader", [["src/good.txt", 1, "Never mind."]]);
    host.review("reader", [], { state: "APPROVED" });
    const merge = project.git("ls-files .forge/merges/staged-*");
    host.review("alice", [
      ["src/good.txt", 1, "Say more."],
      [merge, 1, "Too short."],
      [".forge/config.yaml", 1, "Nobody's."],
    ]);
    host.review("me", [[merge, 2, "Too long."]]);
    host.fail(/^POST/, 502);
    await project.refused("pr", "--sync");
    await project.paste("forge pr --sync && forge pr --sync");

    expect(await project.states()).toEqual({ good: "done", "good-review": "blocked", staged: "ready", bad: "parked" });
    expect(answersIn(project)).toMatchObject([{ to: "staged", answer: "revise", why: "Too short.\n\nToo long." }]);
    expect(parse(project.read(".forge/cards/good-review.yaml"))).toMatchObject({
      acceptance: [expect.stringContaining("src/good.txt:1: Say more.")],
      allow: ["src/good.txt"],
    });
    expect(host.bodies("reply")).toEqual([expect.stringContaining("no card's lines")]);
    expect(host.bodies("reply")[0]).not.toContain("Never mind");
  });

  test("an answer that comes with the merge goes into the next request", async ({ project }) => {
    const host = await nightWithRequest(project, kind);
    const first = host.requests[0];
    host.say("alice", "/forge answer bad abandon");
    project.git("push -q origin HEAD:main && git switch -q main");
    first.state = "merged";
    await project.paste("forge pr --sync && forge pr --sync");

    expect([host.requests.length, (await project.states()).bad]).toEqual([2, "abandoned"]);
    expect(first.comments.filter(({ body }) => body.includes("is abandoned"))).toHaveLength(1);
  });

  test("trouble at the host is named, and nothing is lost or repeated", async ({ project }) => {
    const host = await nightWithRequest(project, kind, { opens: false });
    const troubles = [
      [/^GET/, 401, {}, "auth login"],
      [/^GET/, 403, { headers: { "retry-after": "17" } }, "Wait 17 seconds"],
      [/^GET/, 200, { body: "" }, "is empty"],
      [/^POST/, 502, { after: true, body: "<html>Bad gateway</html>" }, "with 502"],
      [/^POST/, 500, { after: true }, "with 500"],
    ];
    for (const [pattern, status, reply, message] of troubles) {
      host.fail(pattern, status, reply);
      expect(await project.refused("pr")).toContain(message);
    }
    host.say("alice", "/forge answer bad defer");
    host.fail(/^GET/, 503);
    host.fail(/^POST/, 500);
    expect(await project.refused("pr", "--sync")).toContain("with 500");
    await project.ok("pr", "--sync");
    expect(
      [host.requests, host.bodies("queue"), host.bodies("reply"), answersIn(project)].map(({ length }) => length),
    ).toEqual([1, 1, 1, 1]);
  });

  test("issues become drafts, and a landed card's request closes its issue", async ({ project }) => {
    const host = await startHost(project, kind);
    const issue = (number, title, labels, body = null) => ({ number, title, labels, body });
    host.issues = [
      issue(1, "One", ["forge"], "<!-- Describe it. -->Why.\r\n- [ ] It exists\r\n- [x] It is planned"),
      issue(2, "Two", ["bug"]),
      ...[3, 4, 5].map((number) => issue(number, `Issue ${number}`, ["forge", "bug"])),
    ];
    const imported = async () => (await project.json("import", kind, "--label", "forge")).cards.map(({ id }) => id);
    expect([await imported(), await imported()]).toEqual([["one", "issue-3", "issue-4", "issue-5"], []]);
    expect(parse(project.read(".forge/cards/one.yaml"))).toMatchObject({
      draft: true,
      acceptance: ["It exists"],
      goal: expect.stringMatching(/^Why/),
    });

    project.config({ pull_requests: true });
    await project.night({
      one: { source: `${kind}:1`, goal: "Fixes #2, @alice." },
      "issue-3": { source: `${kind}:3`, wave: 2 },
    });
    await project.paste("forge land 1 && forge pr");
    expect(host.requests[0].body.match(/[#@]\w+/g)).toEqual(["#1"]);
    expect(host.requests[0].body).toContain("\nCloses #1\n");
  });
});

test("a missing or logged-out gh is named before anything is pushed", async ({ project }) => {
  const host = await nightWithRequest(project, "github", { opens: false });
  expect((await project.sh("forge pr", { env: { GH_TOKEN: "" } })).stderr).toContain("gh auth login");
  project.remove("../bin/gh");
  expect((await project.sh("forge pr", { env: { PATH: project.path("../bin") } })).stderr).toContain("not installed");
  expect(host.tipOf(project.git("branch --show-current"))).toBe("gone");
});

test("a rejected push, a closed request and a merged one each lead on", async ({ project }) => {
  const host = await nightWithRequest(project, "github");
  const { branch } = host.requests[0];
  const other = project.clone("other", `--branch ${branch}`);
  other.commit({ "notes.txt": "Theirs.\n" });
  other.git("push -q");
  await project.ok("answer", "bad", "defer");
  expect(await project.refused("pr")).toContain("forge pr --sync");
  await project.ok("pr", "--sync");
  expect([project.has("notes.txt"), host.tipOf(branch)]).toEqual([true, project.git("rev-parse HEAD")]);

  host.requests[0].state = "closed";
  await project.paste(/git switch.*/.exec(await project.refused("pr"))[0]);
  expect(host.requests.map(({ state }) => state)).toEqual(["open", "closed"]);

  other.git(
    `fetch -q && git switch -q main && git merge -q --squash origin/${branch} && git commit -qm Night && git push -q`,
  );
  host.requests[0].state = "merged";
  expect((await project.json("pr")).did).toBe("nothing");
  await project.paste("forge land 2 && forge pr");
  expect(host.requests.map(({ state }) => state)).toEqual(["open", "merged", "closed"]);
});

test("a card's branch that the host refuses is named, and all else is published", async ({ project }) => {
  const host = await nightWithRequest(project, "github", { opens: false });
  const hook = `${project.remote}/hooks/pre-receive`;
  const refusing = (pattern) =>
    project.write(hook, `#!/bin/sh\nif grep -q '${pattern}'; then echo 'No workflows, please.'; exit 1; fi\n`, 0o755);
  refusing("forge/card/bad");

  expect((await project.ok("pr")).stderr).toContain(
    "forge/card/bad could not be pushed to origin: No workflows, please.",
  );
  const [request] = host.requests;
  const note =
    /### Not pushed\n\n- `bad`: its work .* could not be pushed.*No workflows, please\. pre-receive hook declined\n\n/;
  expect(request.body).toMatch(note);
  expect([request.branch, "forge/card/staged", "forge/card/bad"].map(host.tipOf)).toEqual([
    project.git("rev-parse HEAD"),
    project.git("rev-parse forge/card/staged"),
    "gone",
  ]);

  // The next night's machine has never had that work.
  const other = host.join(project.clone("other"));
  await other.ok("pr", "--sync");
  expect(request.body).toMatch(note);

  refusing("nothing at all");
  await project.ok("pr", "--sync");
  expect([request.body.includes("Not pushed"), host.tipOf("forge/card/bad")]).toEqual([
    false,
    project.git("rev-parse forge/card/bad"),
  ]);
});

test("another machine does again the cards whose branches were refused", async ({ project }) => {
  const host = await nightWithRequest(project, "github", { opens: false });
  project.write(`${project.remote}/hooks/pre-receive`, "#!/bin/sh\n! grep -q forge/card/\n", 0o755);
  await project.ok("pr");
  expect(host.requests[0].body.match(/could not be pushed/g)).toHaveLength(2);

  host.say("alice", "/forge answer bad unblock --why Use UTC.");
  const other = host.join(project.clone("other", "--no-local"));
  await other.ok("pr", "--sync");
  await other.landed({});
  await other.ok("pr");
  expect(await other.states()).toEqual({ good: "done", staged: "done", bad: "done" });
  expect(host.requests[0].body).not.toContain("Not pushed");
});

test("a comment starts the night by what its author may do, whatever their association", async ({ project }) => {
  await startHost(project, "github");
  await project.ok("init", "--ci", "github-night");
  const { author, night } = parse(project.read(".github/workflows/forge-night.yml")).jobs;
  // The condition is JavaScript as well.
  const starts = new Function("github", "needs", "cancelled", `return ${night.if}`);
  const startsAfter = (event_name, permission) =>
    starts({ event_name }, { author: { outputs: { permission } } }, () => false);

  const started = {};
  for (const AUTHOR of ["me", "alice", "reader", "stranger"]) {
    const GITHUB_OUTPUT = project.path(`../output-${AUTHOR}`);
    project.write(GITHUB_OUTPUT, "");
    const env = { AUTHOR, GITHUB_OUTPUT, GITHUB_REPOSITORY: "o/r", GH_HOST: "github.localhost" };
    await project.start(["bash", "-ec", author.steps[0].run], { env });
    started[AUTHOR] = startsAfter("issue_comment", project.read(GITHUB_OUTPUT).trim().replace("permission=", ""));
  }

  expect(started).toEqual({ me: true, alice: true, reader: false, stranger: false });
  expect(startsAfter("schedule", "")).toBe(true);
  expect(JSON.stringify(author)).not.toMatch(/author_association|secrets\.|"uses"/);
});

test("the night's workflow takes a plan to a pull request, and an answer to the end, on two machines", async ({
  project,
}) => {
  const host = await startHost(project, "github");
  host.account = "github-actions[bot]";
  project.agent(BLOCKED);
  project.cards({
    good: { verify: ['test -f src/good.txt && test -z "$GH_TOKEN"'] },
    staged: { wave: 2 },
    bad: { wave: 2 },
  });
  await project.ok("init", "--ci", "github-night");
  project.commit();
  project.git("push -q");
  const { steps } = parse(project.read(".github/workflows/forge-night.yml")).jobs.night;
  const commands = steps.filter(({ run }) => run && !/^(npm install|sudo) /.test(run));
  expect(commands.map(({ run }) => run).join()).not.toContain("${{");

  async function job(number, lastStatus = 0) {
    const runner = host.join(project.clone(`runner-${number}`), { withToken: false });
    for (const { run, env } of commands) {
      const variables = {
        GITHUB_RUN_NUMBER: number,
        GITHUB_RUN_ATTEMPT: 1,
        GH_TOKEN: env?.GH_TOKEN && "made-up-token",
      };
      const { status, text } = await runner.start(["bash", "-ec", run], { env: variables });
      expect(status, `${run}\n${text}`).toBe(run === commands.at(-1).run ? lastStatus : 0);
    }
    return runner;
  }

  host.fail(/^POST/, 502);
  await job(0, 1);
  await job(1);
  const [request] = host.requests;
  host.open({ branch: "forge/night-of-a-fork", target: "main", fork: true });
  host.say("alice", "/forge answer bad unblock --why Use UTC.", request);
  project.cards({ late: { wave: 3 } });
  project.commit();
  project.git("push -q");
  const second = await job(2);

  expect(await second.states()).toEqual({ good: "done", staged: "done", bad: "done", late: "done" });
  expect([host.requests.length, host.tipOf(request.branch)]).toEqual([2, second.git("rev-parse HEAD")]);
  expect(
    project
      .calls("engineer")
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["bad", "bad", "good", "late", "staged"]);
  expect(second.git("grep -h ^signed_by .forge/landings").split("\n")).toEqual(
    Array(3).fill("signed_by: pull_request"),
  );
  await second.ok("verify", "--range", "origin/main..HEAD");

  second.git("push -q origin HEAD:main");
  request.state = "merged";
  await job(3);
  expect([host.requests.length, host.tipOf("forge/card/bad")]).toEqual([2, "gone"]);
});

test("a team's machine pushes the large files of its card", async ({ project }) => {
  linkProgram(project, "git-lfs");
  project.git("lfs install --skip-repo");
  project.git(`remote set-url origin file://${project.remote}`);
  project.config({ team: {} });
  project.cards({ a: {} });
  project.commit({ ".gitattributes": "src/a.txt filter=lfs -text\n" });
  project.git("push -q");
  await project.clone("worker").ok("work", "a");

  await project.paste("forge collect && forge land 1");
  expect([project.git("show HEAD:src/a.txt"), project.read("src/a.txt")]).toEqual([
    expect.stringContaining("oid sha256:"),
    "a, attempt 1\n",
  ]);
});
