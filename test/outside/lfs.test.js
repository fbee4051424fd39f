import { execSync } from "node:child_process";
import { dirname } from "node:path";
import { expect } from "vitest";
import { test } from "../support/project.js";

test("a known value in a file of Git LFS goes back to its engineer, though the commit has only a pointer", async ({
  project,
}) => {
  project.env.PATH += `:${dirname(execSync("command -v git-lfs", { encoding: "utf8" }).trim())}`;
  await project.paste("git lfs install --skip-repo && git lfs track 'src/a.txt'");
  project.commit({ ".gitignore": ".env" });
  project.write(".env", "SERVICE_TOKEN=zq7Kx9madeUpW4h8T2v6NcXYZ\n");
  project.config({ copy: [".env"], review: { rounds: 1 } });
  project.agent({ a: { engineer: ({ sh }) => void sh("cp .env src/a.txt") } });
  await project.night({ a: {} }, 1);

  expect((await project.parked()).a.cause).toBe("secret");
  expect(project.git("show forge/card/a:src/a.txt")).toBe("SERVICE_TOKEN=[SERVICE_TOKEN]");
});
