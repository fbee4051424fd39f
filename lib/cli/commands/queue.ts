import { readSharedQueue } from "../../conductor/queue.ts";
import { mergeBase } from "../../git/refs.ts";
import { blocks, section } from "../../messages/layout.ts";
import { queueText } from "../../messages/queue.ts";
import { queueMarkdown } from "../../messages/queue-markdown.ts";
import { liveRun } from "../../project/lock.ts";
import { type Project, readStateAt } from "../../project/project.ts";
import { count } from "../../rules/amounts.ts";
import { queueChange } from "../../rules/queue/queue-change.ts";
import { readyCards } from "../../rules/state/startable.ts";
import { command, json, markdown } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show } from "../output.ts";
import { parseRange } from "../range.ts";

/** From where the change left its base, so that what has happened there since is not taken for its doing. */
async function changeIn({ repo }: Project, text: string) {
  const { tip, since } = await parseRange(repo, text);
  const before = since[0] && (await readStateAt(repo, (await mergeBase(repo, since[0], tip)) ?? since[0]));
  return queueChange(before || undefined, await readStateAt(repo, tip));
}

export default command({
  description: "List what needs a person, each with its command",
  args: {
    range: { type: "string", valueHint: "A..B", description: "Also say what this change parks, resolves and lands" },
    markdown,
    json,
  },
  async run(args) {
    const project = await sharedProjectHere();
    const queue = await readSharedQueue(project);
    const change = args.range === undefined ? undefined : await changeIn(project, args.range);

    show(args.json, { version: 1, ...queue, change }, () => {
      if (args.markdown) return queueMarkdown(queue, change);
      const changes = Object.entries(change ?? {}).map(([verb, cards]) =>
        section(
          `This change ${verb}`,
          cards.map(({ card, title }) => `${card}: ${title}`),
        ),
      );
      const ready = liveRun(project.repo) ? 0 : readyCards(project.state).length;
      return blocks(...changes, queueText(queue), ready > 0 && `${count(ready, "card")} can start: forge run autonomy`);
    });
  },
});
