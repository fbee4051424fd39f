// A round is lost only for a fault in the work, and then a person can read why.
import { expect } from "vitest";
import { test } from "../support/project.js";

/** Leaves a program beside its source, a report, and a folder whose files have another name each time. */
const BUILD = `printf 'ELF\\0' > src/program && chmod +x src/program
echo fine > report.txt
mkdir -p out && echo > out/$$
`;

const buildsToo = ({ work, sh }) => {
  work();
  sh("sh build.sh");
};

test.for([
  ["test", { test: "sh build.sh" }, {}],
  ["verify", {}, { verify: ["sh build.sh"] }],
  ["test, for this card's code alone,", { test: "test ! -f src/a.txt || sh build.sh" }, {}],
])(
  "what %s builds and git does not ignore costs no round, and is not committed",
  async ([, config, card], { project }) => {
    project.config(config);
    project.commit({ "build.sh": BUILD });
    project.agent({ a: { engineer: buildsToo } });
    project.cards({ a: { allow: ["src/**"], ...card } });

    const { stderr } = await project.ok("run", "autonomy");

    expect(project.calls("engineer")).toHaveLength(1);
    expect((await project.json("show", "a")).receipt.files).toEqual(["src/a.txt"]);
    expect(stderr).toMatch(/The checks build out\/\d+, report.txt, src\/program, which is left out of a/);
  },
);

test("a built file stays if the card names it, and so does a program that the checks do not make", async ({
  project,
}) => {
  project.config({ test: "sh build.sh" });
  project.commit({ "build.sh": BUILD });
  project.agent({ a: { engineer: ({ work, sh }) => void [work(), sh("sh build.sh && cp src/program src/tool")] } });

  await project.night({ a: { allow: ["src/**", "report.txt"] } });

  expect((await project.json("show", "a")).receipt.files).toEqual(["report.txt", "src/a.txt", "src/tool"]);
});

test("a file that somebody has written stays, though the checks write into its folder", async ({ project }) => {
  project.config({ test: "mkdir -p reports src/build && date > reports/last.log && touch src/build/.cache" });
  project.cards({ a: { allow: ["reports/**", "src/**"] } });
  project.commit();
  await project.ok("doctor");
  const written = ["reports/monthly.py", "src/a.txt", "src/build/plan.py"];
  for (const path of [...written, "reports/last.log"]) project.write(path, `${path}\n`);

  await project.ok("finish", "a", "--here");

  expect((await project.json("show", "a")).receipt.files).toEqual(written);
  expect(written.filter(project.has)).toEqual(written);
});

test("a written file stays though the checks make a stub of its name, or a tool's files beside it", async ({
  project,
}) => {
  const stub = "mkdir -p conf src/test-results; test -f conf/app.json || echo '{ \"port\": 1 }' > conf/app.json";
  project.config({ test: `${stub}; touch src/test-results/a.xml src/CMakeCache.txt src/CACHEDIR.TAG` });
  project.agent({ a: { engineer: ({ work, write }) => void [work(), write("conf/app.json", '{ "port": 80 }\n')] } });

  await project.night({ a: { allow: ["**"] } });

  expect((await project.json("show", "a")).receipt.files).toEqual(["conf/app.json", "src/a.txt"]);
});

test("with every path allowed, neither a new file's output nor a report that verify writes over is committed", async ({
  project,
}) => {
  const build = 'mkdir -p dist; for file in src/*.txt; do cp "$file" dist; echo > "$file.d"; done';
  project.config({ test: "sh build.sh" });
  project.commit({ "build.sh": build, "report.sh": "echo $$ > report.xml" });
  project.agent({ a: { engineer: ({ work, sh }) => void [work(), sh("sh build.sh; sh report.sh")] } });

  await project.night({ a: { allow: ["**"], verify: ["sh report.sh"] } });

  expect(project.calls("engineer")).toHaveLength(1);
  expect((await project.json("show", "a")).receipt.files).toEqual(["src/a.txt"]);
});

test("a card parks once its verify has missed the same program twice", async ({ project }) => {
  await project.night({ a: { verify: ["true", "cd src && no-such-tool"] } }, 1);

  expect((await project.parked()).a.reason).toContain("no-such-tool is not installed");
  expect(project.calls()).toHaveLength(2);
});

test("a snapshot or generated code outside the card's paths is work, and no by-product", async ({ project }) => {
  const generate = "mkdir -p test/__snapshots__ && touch test/__snapshots__/a.snap api/new.gen";
  project.config({ review: { rounds: 1 } });
  project.commit({ "api/old.gen": "", "generate.sh": generate });
  project.agent({ a: { engineer: ({ work, sh }) => void [work(), sh("sh generate.sh")] } });

  await project.night({ a: { verify: ["sh generate.sh"] } }, 1);

  expect((await project.parked()).a.reason).toMatch(/api\/new.gen is not among.*a.snap is not among/);
});

test("each lost round says why in the run's output, in logs and in show", async ({ project }) => {
  project.config({ review: { rounds: 5, max_rounds: 5 } });
  project.agent({
    a: {
      engineer: ({ round, work, write, sh }) => {
        if (round === 1) write("stray.txt", "x");
        else if (round === 2) sh("rm stray.txt; echo > src/b.txt");
        else work();
      },
      reviewer: ({ round, reject }) => (round === 3 ? reject("naming") : {}),
      manager: ({ round }) => (round === 4 ? { decision: "correct", reason: "Say more." } : {}),
    },
  });
  project.cards({ a: { allow: ["src/**"], verify: ["cat src/a.txt"] } });

  const run = await project.ok("run", "autonomy");

  for (const { text } of [run, await project.ok("logs", "a"), await project.ok("show", "a")])
    expect(text).toMatch(
      /round 1.*\(scope\).*stray.txt is not among.*round 2.*\(checks\).*No such file.*round 3.*\(review\).*Trouble with naming.*round 4.*\(manager\).*Say more/s,
    );
  expect((await project.json("show", "a")).lost_rounds).toHaveLength(4);
});

test("a card does not land without a file that it names, and that its engineer has had git ignore", async ({
  project,
}) => {
  project.agent({
    a: { engineer: ({ work, write }) => void [work(), write("local.json", "{}"), write(".gitignore", "local.json\n")] },
  });

  await project.night({ a: { allow: ["src/a.txt", "local.json", ".gitignore"] } }, 1);

  expect((await project.parked()).a.reason).toContain("local.json is named by the card, and git ignores it");
});

test("a card that needs a protected path beside its own parks after two rounds, and its option names protect", async ({
  project,
}) => {
  project.agent({
    a: { engineer: ({ work, write }) => void [work(), write(".github/workflows/ci.yml", "on: push\n")] },
  });
  project.cards({ a: { allow: ["src/a.txt", ".github/workflows/ci.yml"] } });
  expect((await project.json("check")).hints.join()).toContain("off protect");

  await project.exits(1, "run", "autonomy");

  const { options, route } = (await project.parked()).a;
  expect(project.calls().map(({ task }) => task)).toEqual(["engineer", "engineer"]);
  expect(options[0].text).toContain("off protect");
  project.config({ protect: [] });
  await project.paste(`${route} && forge run autonomy`);
  expect(await project.states()).toEqual({ a: "staged" });
});
