import { expect } from "vitest";
import { SLOW, test } from "../support/project.js";

test(
  "a published wave is taken back with new commits, which can be pushed and done again",
  SLOW,
  async ({ project }) => {
    await project.landed({ a: {}, b: { needs: ["a"] }, later: { wave: 2 } });
    await project.paste("git push");
    const before = project.published();

    expect((await project.paste("forge undo 1 && forge && git push")).stdout).toContain("has not been pushed");
    expect(project.files(project.published())).toEqual(["src/base.txt", "src/later.txt"]);
    expect(project.git(`merge-base ${before} ${project.published()}`)).toBe(before);
    expect(await project.states()).toMatchObject({ a: "parked", later: "done" });
    expect(await project.refused("undo", "1")).toContain("No card of wave 1 has landed");

    project.agent({ a: { engineer: ({ write }) => write("src/a.txt", "Done in another way.\n") } });
    await project.paste("forge answer a redo &&  forge answer b redo");
    await project.landed({});
    await project.paste("git push");
    expect(await project.states()).toEqual({ a: "done", b: "done", later: "done" });
  },
);

test("it refuses when later work needs the wave, and the cure works", SLOW, async ({ project }) => {
  await project.landed({ a: {}, b: { wave: 2, needs: ["a"] } });
  await project.night({ c: { wave: 3, needs: ["a"] } });
  const [, cure] = /needed by b, c\.\n\s+→ (.*)/.exec(await project.refused("undo", "1"));

  await project.paste(`${cure} && git push`);
  expect(project.files(project.published())).toEqual(["src/base.txt"]);
});

test("it refuses when later work has changed the same lines", async ({ project }) => {
  project.agent({ b: { engineer: ({ write }) => write("src/a.txt", "mine\n") } });
  await project.landed({ a: {}, b: { wave: 2, allow: ["src/a.txt"], verify: ["grep -q mine src/a.txt"] } });
  expect(await project.refused("undo", "1")).toMatch(/src\/a\.txt[\s\S]*forge undo 2/);
});

test("nothing changes if base would be red without the wave", async ({ project }) => {
  await project.landed({ a: {}, b: { wave: 2, verify: ["test -f src/a.txt && test -f src/b.txt"] } });
  const before = project.git("rev-parse HEAD");

  expect((await project.exits(1, "undo", "1")).stdout).toContain("test -f src/a.txt");
  expect([project.git("rev-parse HEAD"), project.git("status --porcelain")]).toEqual([before, ""]);
});

test("a person's uncommitted change is never lost to it", async ({ project }) => {
  await project.landed({ a: {} });
  project.write("src/a.txt", "my own\n");
  expect(await project.refused("undo", "1")).toContain("src/a.txt");
  expect([project.read("src/a.txt"), await project.states()]).toEqual(["my own\n", { a: "done" }]);
});
