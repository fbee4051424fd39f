import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE } from "./support/project.js";

const LAYERS = [
  "cli",
  "setup",
  "conductor",
  "planner",
  "dispatch",
  "wave",
  "agents",
  "guard",
  "workspace",
  "store",
  "system",
  "rules",
];

const files = readdirSync(join(PACKAGE, "lib"), { recursive: true })
  .filter((file) => file.endsWith(".ts") && !file.includes("generated"))
  .map((file) => ({ file, layer: file.split("/")[0], text: readFileSync(join(PACKAGE, "lib", file), "utf8") }));

const importsOf = ({ text }) => [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name]) => name);
const offenders = (breaks) => files.filter(breaks).map(({ file }) => file);

test("imports point down the layers", () => {
  const layerOf = (file, name) => LAYERS.indexOf(join(dirname(file), name).split("/")[0]);

  expect(readdirSync(join(PACKAGE, "lib")).sort()).toEqual(LAYERS.toSorted());
  expect(
    offenders((one) =>
      importsOf(one).some((name) => name.startsWith(".") && layerOf(one.file, name) < LAYERS.indexOf(one.layer)),
    ),
  ).toEqual([]);
});

test("the rules touch neither disk, process nor clock", () => {
  expect(
    offenders(
      ({ layer, text }) =>
        layer === "rules" && /"node:(?!crypto|util)|Date\.now|new Date\(\)|Math\.random|process\./.test(text),
    ),
  ).toEqual([]);
});

test("only the command line prints, prompts or exits", () => {
  expect(
    offenders(({ layer, text }) => layer !== "cli" && /console\.|(?<!\.)process\.(exit|std)|"consola"/.test(text)),
  ).toEqual([]);
});

test("every export is used somewhere else", () => {
  const tests = readdirSync(import.meta.dirname)
    .filter((file) => file.endsWith(".js"))
    .map((file) => readFileSync(join(import.meta.dirname, file), "utf8"));
  const unused = files.flatMap(({ file, text }) => {
    const others = [...files.filter((other) => other.file !== file).map((other) => other.text), ...tests].join("\n");
    return [...text.matchAll(/^export (?:async )?(?:const|function|class) (\w+)/gm)].flatMap(([, name]) =>
      new RegExp(`\\b${name}\\b`).test(others) ? [] : `${file}: ${name}`,
    );
  });

  expect(unused).toEqual([]);
});
