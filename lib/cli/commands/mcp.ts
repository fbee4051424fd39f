import { serveMcp } from "../../mcp/server.ts";
import { command } from "../command.ts";
import { projectHere } from "../here.ts";

export default command({
  description: "Serve next, show, queue, add, start and finish to your own agent, over MCP on stdio",
  args: {},
  run: () => serveMcp(projectHere),
});
