// Putting a plan together from its files, wherever they were read.
import type { AnswerFile, Config, Decision, Defaults, WaveFile } from "../rules/generated/formats.ts";
import type { Problem } from "../rules/refusal.ts";
import type { Answer, Card, Feature, Plan } from "../rules/state/facts.ts";
import { CONFIG, type Entry } from "./layout.ts";

export interface ReadPlan {
  /** Its config is missing when `problems` says so. */
  plan: Omit<Plan, "config"> & { config: Config | undefined };
  problems: Problem[];
  /** Ids of the cards that could not be read. */
  broken: Set<string>;
}

export function assemblePlan(files: Iterable<readonly [path: string, entry: Entry, ...unknown[]]>): ReadPlan {
  const cardAmbiguities = new Map<string, Problem[]>();
  const plan: ReadPlan["plan"] = {
    config: undefined,
    cards: [],
    cardAmbiguities,
    waves: new Map(),
    defaults: {},
    decisions: [],
    features: [],
    answers: [],
  };
  const problems: Problem[] = [];
  const broken = new Set<string>();
  const features = new Map<string, Feature>();
  const seen = new Map<string, Map<string | number, string>>();
  for (const file of files) {
    const path = file[0];
    const { kind, id, value, problems: own, ambiguities } = file[1];
    if (ambiguities && kind === "card") cardAmbiguities.set(id, ambiguities);
    else if (ambiguities) problems.push(...ambiguities);
    const paths = seen.get(kind) ?? new Map<string | number, string>();
    const name = kind === "wave" ? Number(id) : id;
    const twin = kind === "page" || kind === "stray" ? undefined : paths.get(name);
    seen.set(kind, paths.set(name, path));
    if (own) {
      problems.push(...own);
      if (kind === "card") broken.add(id);
    } else if (twin)
      problems.push({
        file: path,
        line: 1,
        problem: `${twin} is the same ${kind}.`,
        cure: "Keep one of the two files.",
      });
    else if (kind === "card") plan.cards.push(value as Card);
    else if (kind === "config") plan.config = value as Config;
    else if (kind === "defaults") plan.defaults = value as Defaults;
    else if (kind === "wave") plan.waves.set(Number(id), value as WaveFile);
    else if (kind === "answer") plan.answers.push({ ...(value as AnswerFile), id } satisfies Answer);
    else if (kind === "decision") plan.decisions.push({ ...(value as Decision), id, file: path });
    else {
      const feature = features.get(id) ?? { name: id, files: [] };
      feature.files.push(path.split("/").slice(3).join("/"));
      if (kind === "design") feature.design = value as Feature["design"];
      if (kind === "feature") feature.conduct = value as Feature["conduct"];
      features.set(id, feature);
    }
  }
  plan.features = [...features.values()];
  if (!seen.has("config")) problems.push({ problem: `There is no ${CONFIG} here.`, cure: "forge init" });
  return { plan, problems, broken };
}
