// A feature's folder.

import { join } from "node:path";
import type { Sections } from "../agents/prompt.ts";
import { readText, writeWhole } from "../os/files.ts";
import { contractPage, contractVersions, featureFolder } from "../rules/plan/features.ts";
import type { Feature } from "../rules/state/facts.ts";
import { splitFrontMatter } from "../store/parse.ts";

const pagePath = (root: string, feature: string, page: string): string => join(root, featureFolder(feature), page);

export const readPage = (root: string, feature: string, page: string): string | undefined =>
  readText(pagePath(root, feature, page))
    ?.replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n");

export const writePage = (root: string, feature: string, page: string, text: string): void =>
  writeWhole(pagePath(root, feature, page), `${text.trim()}\n`);

/** All that has been written about the feature so far, for the planner's next step. */
export function pagesOf(root: string, feature: Feature): Sections {
  const read = (page: string) => readPage(root, feature.name, page);
  const contracts = [...contractVersions(feature)].map(([name, version]) => [
    `The contract "${name}", version ${version}`,
    read(contractPage(name, version)),
  ]);
  return {
    [`The idea (feature ${feature.name})`]: read("idea.md"),
    "The vision": read("vision.md"),
    "The stories": read("stories.md"),
    "The research": read("research.md"),
    "The design": splitFrontMatter(read("design.md") ?? "").body,
    ...Object.fromEntries(contracts),
  };
}

/** Copies what a service plans from: the approved brief and the contracts. Its research and its cards are its own. */
export function copyBrief(hubRoot: string, feature: Feature, root: string): void {
  for (const page of feature.files.filter((file) => /^(idea|vision|stories|design|contracts\/[^/]+)\.md$/.test(file))) {
    const text = readText(pagePath(hubRoot, feature.name, page));
    if (text !== undefined && hubRoot !== root) writeWhole(pagePath(root, feature.name, page), text);
  }
}
