import { refuseForgeBranch } from "../../actions/plan.ts";
import { openHost } from "../../hosts/open-host.ts";
import { lines, mark } from "../../messages/layout.ts";
import { withLock } from "../../project/lock.ts";
import { remoteOf } from "../../project/project.ts";
import { publish } from "../../pull-request/pull-request.ts";
import { oneLine } from "../../rules/text.ts";
import { writerFor } from "../../write/write.ts";
import { command, json } from "../command.ts";
import { personsProjectHere } from "../here.ts";
import { say, show } from "../output.ts";

export default command({
  description: "Push the night's branch, and open or update its pull request",
  args: {
    sync: {
      type: "boolean",
      description: "First take in what was pushed there, and the answers in its comments and reviews",
    },
    json,
  },
  async run(args) {
    const { repo, plan } = await personsProjectHere("pr");
    refuseForgeBranch(repo);
    const host = await openHost(repo, remoteOf(plan));
    const work = () => publish(writerFor(repo, say), host, { sync: args.sync ?? false });
    const { did, request, replies } = await withLock(repo, "pull-request", work);
    const answers = replies.map(({ author, asked, ok, text }) => ({ by: author, asked, ok, text }));
    show(args.json, { did, number: request?.number ?? null, url: request?.url ?? null, answers }, () =>
      lines(
        replies.map(
          ({ author, asked, ok, text }) => `${mark(ok)} ${oneLine(`${author}, ${asked}`, 120)}: ${oneLine(text)}`,
        ),
        request
          ? `${did === "opened" ? "Opened" : "Updated"} ${request.url}`
          : `No ${host.noun} is open for this branch, and it has nothing that is not merged.`,
      ),
    );
  },
});
