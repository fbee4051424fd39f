// What a feature's folder says.
import type { Feature, WaitRecord } from "../state/facts.ts";
import type { State } from "../state/state.ts";

export const featureFolder = (name: string): string => `.forge/features/${name}`;

export const featureIn = ({ facts }: Pick<State, "facts">, name: string): Feature | undefined =>
  facts.plan.features.find((feature) => feature.name === name);

export const designFile = (name: string): string => `${featureFolder(name)}/design.md`;

export function servicesFile({ name, files }: Feature): string {
  return `${featureFolder(name)}/${files.find((file) => /^feature\.ya?ml$/i.test(file)) ?? "feature.yaml"}`;
}

/** The newest version of each contract in a feature's `contracts/<name>.v<n>.md`. */
export function contractVersions({ files }: Pick<Feature, "files">): Map<string, number> {
  const versions = new Map<string, number>();
  for (const file of files) {
    const [, name, version] = /^contracts\/([a-z0-9-]+)\.v(\d+)\.md$/.exec(file) ?? [];
    if (name) versions.set(name, Math.max(versions.get(name) ?? 0, Number(version)));
  }
  return versions;
}

export const isApproved = ({ design }: Feature): boolean =>
  design !== undefined && !design.rejected && design.approved === design.code;

/** A folder that only lists services says nothing of what is wanted. */
export const isBegun = ({ files }: Feature): boolean => files.some((file) => /^(idea|vision|stories)\./.test(file));

export const contractPage = (name: string, version: number): string => `contracts/${name}.v${version}.md`;

/** Whether the contract that a wait disputes has had a new version since. */
export const hasNewerContract = (feature: Feature, { contract = "", contract_version = 0 }: WaitRecord): boolean =>
  (contractVersions(feature).get(contract) ?? 0) > contract_version;

/** Which of the vision and the stories a person has yet to accept, and whether there are drafts of those. */
export function briefOf({ files }: Feature): { missing: string[]; drafted: boolean } {
  const missing = ["vision", "stories"].filter((page) => !files.includes(`${page}.md`));
  return { missing, drafted: missing.every((page) => files.includes(`${page}.draft.md`)) };
}
