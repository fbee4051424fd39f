// Everything other than a parked card that needs a person. A wait lasts while its fact is missing.
import { groupBy } from "../lists.ts";
import type { WaitKind } from "../sets.ts";
import { answersTo } from "../state/checkpoint.ts";
import type { Facts, Feature, WaitRecord } from "../state/facts.ts";
import { hasPassed, type State } from "../state/state.ts";
import { waveWaits } from "./wave-waits.ts";

export interface Wait {
  id: string;
  kind: WaitKind;
  reason: string;
  route: string;
  /** The words that `forge answer` takes for it. */
  words: readonly string[];
  /** What an answer has to follow. */
  follows: string[];
  feature?: string;
}

export const featureFolder = (name: string): string => `.forge/features/${name}`;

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

function featureWaits({ decisions }: Facts["plan"], feature: Feature): Wait[] {
  const { name, files, design } = feature;
  const folder = featureFolder(name);
  const missing = ["vision", "stories"].filter((page) => !files.includes(`${page}.md`));
  if (isBegun(feature) && missing.length > 0) {
    const drafted = missing.every((page) => files.includes(`${page}.draft.md`));
    const route = drafted
      ? missing.map((page) => `mv ${folder}/${page}.draft.md ${folder}/${page}.md`).join(" && ")
      : `forge plan --feature ${name}`;
    const reason = `${folder} needs ${missing.map((page) => `${page}.md`).join(" and ")}.${drafted ? " Edit the drafts there, then rename them." : ""}`;
    return [{ id: `${name}.brainstorm`, kind: "brainstorm", reason, route, words: [], follows: [], feature: name }];
  }
  // One step at a time: the design is read once its decisions are settled.
  const undecided = decisions.some(
    ({ status, feature: of }) => of === name && (status === "proposed" || status === "rejected"),
  );
  if (!design || design.rejected || isApproved(feature) || undecided) return [];
  const id = `${name}.design`;
  const reason = `${design.approved ? "It changed after its approval: read" : "Read"} ${folder}/design.md. To approve by hand, put "approved: ${design.code}" in its front matter.`;
  return [
    {
      id,
      kind: "design-review",
      reason,
      route: `forge answer ${id} approve`,
      words: ["approve", "reject"],
      follows: [],
      feature: name,
    },
  ];
}

const RECORD_WORDS: Partial<Record<WaitKind, string[]>> = {
  contract: ["reject"],
  stuck: ["retry", "stop"],
  breaker: ["raise", "ack", "stop"],
};

export function answerTo(facts: Pick<Facts, "plan" | "records">, wait: WaitRecord) {
  return answersTo(facts, wait.id).find(
    ({ follows, answer }) => follows.includes(wait.name) && RECORD_WORDS[wait.kind]?.includes(answer),
  );
}

/** Waits of the other kinds are signals only: documents decide those. */
function recordedWaits(facts: Facts): Wait[] {
  return facts.records.waits.flatMap((wait) => {
    const words = RECORD_WORDS[wait.kind];
    const feature = facts.plan.features.find(({ name }) => name === wait.feature);
    if (!words || !feature || answerTo(facts, wait)) return [];
    if (wait.contract && (contractVersions(feature).get(wait.contract) ?? 0) > (wait.contract_version ?? 0)) return [];
    if (wait.kind === "breaker" && (feature.conduct?.budget_usd ?? Number.POSITIVE_INFINITY) > (wait.usd ?? 0))
      return [];
    return [
      {
        id: wait.id,
        kind: wait.kind,
        reason: wait.reason,
        route: wait.route,
        words,
        follows: [wait.name],
        feature: wait.feature,
      },
    ];
  });
}

/** Drafts that the planner proposes in place of a parked card. A person accepts them; forge never does. */
function splitWaits({ facts, cards }: State): Wait[] {
  return [
    ...groupBy(
      facts.plan.cards.filter(({ draft, replaces }) => draft && replaces),
      ({ replaces }) => replaces,
    ),
  ].map(([old, drafts]) => {
    const needless = hasPassed(cards.get(old ?? ""));
    const reason = `Proposed in place of ${old}${needless ? ", which has passed since" : ""}: ${drafts.map(({ file }) => file).join(", ")}`;
    const words = needless ? ["reject"] : ["accept", "reject"];
    return {
      id: `${old}.split`,
      kind: "decision",
      reason,
      route: `forge answer ${old}.split ${words[0]}`,
      words,
      follows: [],
    };
  });
}

/** Cards that count as running, and that only a person can free. A hung card is one once its park has been edited away. */
function workerWaits({ facts, cards }: State): Wait[] {
  return [...facts.workers].flatMap(([id, { detail, route }]): Wait[] =>
    route && cards.get(id)?.state === "running"
      ? [{ id, kind: "stuck", reason: detail, route, words: [], follows: [] }]
      : [],
  );
}

export function waitsOf(state: State): Wait[] {
  const { plan } = state.facts;
  const decisions = plan.decisions
    .filter(({ status }) => status === "proposed")
    .map(({ id, title, file, feature }): Wait => {
      const route = `forge answer ${id}.decision accept`;
      return {
        id: `${id}.decision`,
        kind: "decision",
        reason: `${title} (${file})`,
        route,
        words: ["accept", "reject"],
        follows: [],
        feature,
      };
    });
  return [
    ...plan.features.flatMap((feature) => featureWaits(plan, feature)),
    ...decisions,
    ...splitWaits(state),
    ...workerWaits(state),
    ...recordedWaits(state.facts),
    ...waveWaits(state),
  ];
}
