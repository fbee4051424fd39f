import { readSharedQueue } from "../../conductor/queue.ts";

import { queueChange } from "../../rules/queue.ts";
import { git } from "../../system/git.ts";
import { readStateAt, type World } from "../../workspace/world.ts";
import { command, json, markdown } from "../command.ts";
import { sharedWorldHere } from "../here.ts";
import { blocks, section, show } from "../output.ts";
import { parseRange } from "../range.ts";
import { queueMarkdown } from "../views/markdown.ts";
import { queueText } from "../views/queue.ts";

/** From where the change left its base, so that what has happened there since is not taken for its doing. */
async function changeIn({ repo }: World, text: string) {
  const { tip, since } = await parseRange(repo, text);
  const before = since[0] && (await readStateAt(repo, await git(repo, ["merge-base", since[0], tip])));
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
    const world = await sharedWorldHere();
    const queue = await readSharedQueue(world);
    const change = args.range === undefined ? undefined : await changeIn(world, args.range);

    show(args.json, { version: 1, ...queue, change }, () => {
      if (args.markdown) return queueMarkdown(queue, change);
      const changes = Object.entries(change ?? {}).map(([verb, cards]) =>
        section(
          `This change ${verb}`,
          cards.map(({ card, title }) => `${card}: ${title}`),
        ),
      );
      return blocks(...changes, queueText(queue));
    });
  },
});
