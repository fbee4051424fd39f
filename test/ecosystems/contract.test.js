// What every file in lib/ecosystems has to keep to.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ECOSYSTEMS } from "../../lib/ecosystems/all.ts";
import { isLockFile, isManifest } from "../../lib/rules/plan/manifests.ts";
import { ownSteps } from "../../lib/rules/plan/steps.ts";
import { PACKAGE } from "../support/project.js";
import { foundIn, SAMPLES, under } from "./samples.js";

const named = (ecosystems) => ecosystems.map((ecosystem) => [ecosystem.name, ecosystem]);

test("every file of the folder is in the list", async () => {
  const files = readdirSync(join(PACKAGE, "lib/ecosystems")).filter((name) => !/^(all|ecosystem|shared)\./.test(name));
  const modules = await Promise.all(files.map((name) => import(`../../lib/ecosystems/${name.slice(0, -3)}.ts`)));

  expect(new Set(modules.flatMap(Object.values))).toEqual(new Set(ECOSYSTEMS));
});

describe.for(named(ECOSYSTEMS))("%s", ([, ecosystem]) => {
  const { manifests = {}, hosts = [], caches = [], macCaches = [], settings = [], homeTools = [] } = ecosystem;

  test("its patterns keep no state, and none matches everything", () => {
    const patterns = Object.entries(ecosystem).filter(([key, value]) => value instanceof RegExp && key !== "noise");

    expect(patterns.filter(([, pattern]) => pattern.global || pattern.sticky || pattern.test("thing"))).toEqual([]);
  });

  test("it opens only named hosts, and places inside the home that hold none of its settings", () => {
    const shown = [...caches, ...macCaches, ...homeTools];

    expect(hosts.filter((host) => !/^[a-z\d.-]+\.[a-z]+$/.test(host))).toEqual([]);
    expect([...shown, ...settings.map(({ name }) => name)].filter((path) => /^\/|^$|\.\./.test(path))).toEqual([]);
    expect(settings.filter(({ name }) => shown.some((folder) => name.startsWith(`${folder}/`)))).toEqual([]);
  });

  test("a change to a lock file, or to its manifest, has setup run again", () => {
    const locked = Object.entries(manifests).filter(([, locks]) => locks.length > 0);

    expect(locked.filter(([manifest, locks]) => !isManifest(`a/${manifest}`) || !locks.every(isLockFile))).toEqual([]);
  });
});

describe.for(named(ECOSYSTEMS.filter(({ ways }) => ways)))("a project of %s", ([name, { runsTests, tools }]) => {
  const sample = SAMPLES[name];

  test("gets a test command that its ecosystem knows for one, with programs that doctor can name the cure for", async () => {
    const found = await foundIn(sample);
    const steps = ownSteps([found.setup, found.test].filter(Boolean).join(" && "));
    const programs = steps.map(({ words }) => words[0]).filter((word) => !word.includes("/") && word !== "echo");

    expect(steps.some(({ text }) => runsTests.test(text))).toBe(true);
    expect(programs.filter((program) => !tools[program])).toEqual([]);
    expect(found.leftOut).toBe("");
  });

  test("is found in a folder with any name, which stays text", async () => {
    const { test: command } = await foundIn(under("it's $(here)", sample));
    const script = `cd() { printf %s "$1"; exit; }; ${command}`;

    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe("it's $(here)");
  });

  test("is tested beside a project of every other ecosystem", async () => {
    const all = Object.values(SAMPLES).map((files, index) => under(files === sample ? "own" : `p${index}`, files));
    const [alone, together] = [await foundIn(under("own", sample)), await foundIn(Object.assign({}, ...all))];

    expect(together.test).toContain(alone.test);
    expect(together.setup).toContain(alone.setup);
  });

  test("is the same when Windows has saved its files", async () => {
    const saved = Object.entries(sample).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]);

    expect(await foundIn(Object.fromEntries(saved))).toEqual(await foundIn(sample));
  });

  test("is named, and not run, when it is an example or is ignored", async () => {
    const found = await foundIn({ ...under("examples/a", sample), ...under("made", sample), ".gitignore": "made\n" });

    expect(found).toEqual({ setup: "", test: "", leftOut: "examples/: examples, fixtures or the like" });
  });
});

/** forge is itself a package of npm's, and these files find it or install it. The board colours code in the browser. */
const ABOUT_FORGE_ITSELF =
  /^(os\/invocation|setup\/ci|conductor\/launch|worktrees\/command-runner|board\/page\/highlight)\.ts$/;

test("no other folder names a language's files or tools", () => {
  const words = ECOSYSTEMS.flatMap(({ manifests = {}, tools = {} }) => [
    ...Object.entries(manifests).flat(2),
    ...Object.keys(tools),
  ]);
  // These are English words too, or the runtime that forge itself runs on.
  const names = [...words, "node_modules", ".venv", "pytest", "jest"].filter(
    (word) => !/^(node|go|make|bundle|cc)$/.test(word),
  );
  const pattern = new RegExp(`(?<![\\w.-])(${names.map((word) => word.replace(/\W/g, "\\$&")).join("|")})(?!\\w)`);
  const files = readdirSync(join(PACKAGE, "lib"), { recursive: true }).filter(
    (path) => /\.tsx?$/.test(path) && !/^ecosystems|generated/.test(path) && !ABOUT_FORGE_ITSELF.test(path),
  );
  const mentions = files.flatMap((path) => {
    const word = pattern.exec(readFileSync(join(PACKAGE, "lib", path), "utf8"))?.[0];
    return word ? `${path}: ${word}` : [];
  });

  expect(files.length).toBeGreaterThan(100);
  expect(mentions).toEqual([]);
});
