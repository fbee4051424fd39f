import { openRepo } from "../../git/repo.ts";
import { requestStop } from "../../project/lock.ts";
import { command } from "../command.ts";
import { print } from "../output.ts";

export default command({
  description: "Have the run start no more cards; those that are running finish",
  args: {},
  run: async () =>
    print(
      requestStop(await openRepo(process.cwd()))
        ? "The run will start no more cards. It ends, with its report, when the running ones have finished."
        : "No run is under way.",
    ),
});
