import { lines } from "../../messages/layout.ts";
import { liveRun } from "../../project/lock.ts";
import { refuseInsideRun } from "../../project/worktree-notes.ts";
import { count } from "../../rules/amounts.ts";
import { refuse } from "../../rules/refusal.ts";
import { clean } from "../../worktrees/clean.ts";
import { command } from "../command.ts";
import { repoHere } from "../here.ts";
import { print } from "../output.ts";

export default command({
  description: "Free the worktree pool, the logs and the caches; no work is lost",
  args: {},
  async run() {
    const repo = await repoHere();
    refuseInsideRun(repo, "clean");
    if (liveRun(repo)) refuse("A run is using the worktrees and the logs.", "Wait for it, or end it with: forge stop");
    const { removed, kept } = await clean(repo);
    print(
      lines(
        `Removed ${count(removed, "idle worktree")}, the logs and the caches.`,
        kept > 0 && `Kept ${count(kept, "worktree")} with work that goes on.`,
      ),
    );
  },
});
