import { indent, lines } from "../../messages/layout.ts";
import { pause } from "../../os/clock.ts";
import { liveRun } from "../../project/lock.ts";
import type { Project } from "../../project/project.ts";
import { checkoutReader } from "../../project/readers.ts";
import { cardIn } from "../../rules/state/find.ts";
import { readSecrets } from "../../secrets/secrets.ts";
import type { LogEntry } from "../../session/card-log.ts";
import { readCardLog } from "../../session/card-log.ts";
import { cardId, command, json } from "../command.ts";
import { projectHere } from "../here.ts";
import { print, printAsIs, printJson } from "../output.ts";

const POLL_MS = 300;

/** Prints of each entry what has not been printed yet. */
function printer(): (entries: readonly LogEntry[]) => void {
  const printed = new Map<string, { lines: number; errors: number; hasEnded: boolean }>();
  let last: string | undefined;
  return (entries) => {
    for (const { id, at, heading, lines: told, errors, ending } of entries) {
      const before = printed.get(id);
      const news = [
        ...told.slice(before?.lines),
        ...errors.slice(before?.errors),
        ...((!before?.hasEnded && ending) || []),
      ];
      printed.set(id, { lines: told.length, errors: errors.length, hasEnded: ending !== undefined });
      if (before && news.length === 0) continue;
      if (id !== last) printAsIs(`${last ? "\n" : ""}${new Date(at).toLocaleString("sv")}  ${heading}`);
      if (news.length > 0) printAsIs(indent(lines(news)));
      last = id;
    }
  };
}

/** A card that a run has yet to start, or is about to retry, is followed too. */
function goesOn({ repo, state }: Project, id: string): boolean {
  const view = cardIn(state, id);
  const isPersons = view.reason.kind === "worker" && ["person", "gated"].includes(view.reason.worker.kind);
  return view.state === "running" ? !isPersons : view.live && liveRun(repo) !== undefined;
}

export default command({
  description: "Show what a card's agents and commands did",
  args: { id: cardId, follow: { type: "boolean", alias: "f", description: "Go on until the card has ended" }, json },
  async run({ id, follow, json: asJson }) {
    let project = await projectHere();
    const { repo, plan } = project;
    cardIn(project.state, id);
    const secrets = await readSecrets(repo, plan.config);
    const printNews = asJson ? () => {} : printer();
    const read = checkoutReader(project);
    while (follow && goesOn(project, id)) {
      printNews(readCardLog(repo, id, secrets));
      await pause(POLL_MS);
      project = await read();
    }
    const entries = readCardLog(repo, id, secrets);
    if (asJson) printJson({ id, entries: entries.map(({ id: _, ...entry }) => entry) });
    else if (entries.length > 0) printNews(entries);
    else print(`There is no log of ${id} here. Logs stay on the machine that ran the card, until forge clean.`);
  },
});
