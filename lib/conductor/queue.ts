// One queue for a repository and all the services of its features.
import { relative } from "node:path";
import { readAlerts } from "../project/alerts.ts";
import type { Project } from "../project/project.ts";
import { type Queue, queueOf } from "../rules/queue/queue.ts";
import { contractVersions } from "../rules/queue/waits.ts";
import { stopsOf } from "../rules/services/conduct.ts";
import { shellQuote } from "../rules/text.ts";
import { branchInReview, readServices } from "./services.ts";

export async function readSharedQueue(hub: Project): Promise<Queue> {
  const { facts } = hub.state;
  const queue = queueOf(hub.state, readAlerts(hub));
  const seen = new Set([hub.repo.root]);
  for (const feature of facts.plan.features) {
    const { name, conduct } = feature;
    if (stopsOf(facts, name).length > 0) {
      queue.waiting.push({
        id: name,
        kind: "stuck",
        reason: `${name} was stopped by a person.`,
        route: `forge answer ${name} resume`,
        words: ["resume"],
        follows: stopsOf(facts, name).map(({ id }) => id),
      });
    }
    for (const one of conduct ? await readServices(hub, conduct) : []) {
      const { name: service, root, project } = one;
      const path = shellQuote(relative(process.cwd(), root));
      const branch = await branchInReview(one, feature);
      if (branch) {
        queue.waiting.push({
          id: `${service}/${name}`,
          kind: "merge",
          service,
          reason: `Its part of ${name} is on ${branch}. Merge that pull request and pull, or switch back to it.`,
          route: `git -C ${path} switch ${shellQuote(branch)}`,
          words: [],
          follows: [],
        });
      }
      if (!project || seen.has(root)) continue;
      seen.add(root);
      const own = queueOf(project.state);
      const there = (command: string) => command.replace(/^(forge|git) /, (program) => `${program}-C ${path} `);
      // The service sees a new contract version only when it next plans.
      const outdated = new Set(
        project.state.facts.records.waits
          .filter((wait) => (contractVersions(feature).get(wait.contract ?? "") ?? 0) > (wait.contract_version ?? 0))
          .map((wait) => wait.name),
      );
      for (const park of own.parked) {
        queue.parked.push({
          ...park,
          service,
          card: `${service}/${park.card}`,
          route: there(park.route),
          options: park.options.map((option) => ({ ...option, command: there(option.command) })),
        });
      }
      for (const wait of own.waiting.filter(({ follows }) => !follows.some((record) => outdated.has(record)))) {
        queue.waiting.push({ ...wait, service, id: `${service}/${wait.id}`, route: there(wait.route) });
      }
    }
  }
  return queue;
}
