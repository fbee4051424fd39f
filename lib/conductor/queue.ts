// One queue for a repository and all the services of its features.

import { relative } from "node:path";
import { readQueue } from "../actions/queue.ts";
import type { Queue } from "../messages/queue-entries.ts";
import type { Project } from "../project/project.ts";
import { hasNewerContract } from "../rules/plan/features.ts";
import { NO_ANSWER } from "../rules/queue/item.ts";
import type { Feature } from "../rules/state/facts.ts";
import { shellQuote } from "../rules/text.ts";
import { branchInReview, readServices } from "./services.ts";

/** A service's entries, with ids and commands that work from the hub. `path` leads there, and is quoted. */
async function addServiceQueue(
  queue: Queue,
  feature: Feature,
  service: string,
  project: Project,
  path: string,
): Promise<void> {
  const own = await readQueue(project);
  const there = (command: string) =>
    command.replace(/(?<=^|\|\| |&& )(forge|git) /g, (program) => `${program}-C ${path} `);
  // The service sees a new contract version only when it next plans.
  const { waits } = project.state.facts.records;
  const outdated = new Set(waits.flatMap((wait) => (hasNewerContract(feature, wait) ? wait.name : [])));
  for (const park of own.parked) {
    const options = park.options.map((option) => ({ ...option, command: there(option.command) }));
    queue.parked.push({ ...park, service, card: `${service}/${park.card}`, route: there(park.route), options });
  }
  for (const wait of own.waiting.filter(({ follows }) => !follows.some((record) => outdated.has(record))))
    queue.waiting.push({ ...wait, service, id: `${service}/${wait.id}`, route: there(wait.route) });
  for (const entry of own.stranded)
    queue.stranded.push({ ...entry, card: `${service}/${entry.card}`, route: there(entry.route) });
}

export async function readSharedQueue(hub: Project): Promise<Queue> {
  const queue = await readQueue(hub);
  const seen = new Set([hub.repo.root]);
  for (const feature of hub.state.facts.plan.features) {
    for (const one of feature.conduct ? await readServices(hub, feature.conduct) : []) {
      const { name: service, root, project } = one;
      const path = shellQuote(relative(process.cwd(), root));
      const branch = await branchInReview(one, feature);
      if (branch)
        queue.waiting.push({
          id: `${service}/${feature.name}`,
          kind: "merge",
          service,
          reason: `Its part of ${feature.name} is on ${branch}. Merge that pull request and pull, or switch back to it.`,
          route: `git -C ${path} switch ${shellQuote(branch)}`,
          ...NO_ANSWER,
        });
      if (project && !seen.has(root)) await addServiceQueue(queue, feature, service, project, path);
      seen.add(root);
    }
  }
  return queue;
}
