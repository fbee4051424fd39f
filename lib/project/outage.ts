// The note that the last run was stopped by its environment. It is this machine's, like the outage itself.

import { rmSync } from "node:fs";
import { localPath, type Repo } from "../git/repo.ts";
import { readJson, writeWhole } from "../os/files.ts";
import type { Outage } from "../rules/queue/item.ts";

const fileOf = (repo: Repo) => localPath(repo, "outages", `${encodeURIComponent(repo.branch ?? "")}.json`);

export const readOutage = (repo: Repo): Outage | undefined => readJson(fileOf(repo));

export const noteOutage = (repo: Repo, outage: Outage): void => writeWhole(fileOf(repo), JSON.stringify(outage));

export const forgetOutage = (repo: Repo): void => rmSync(fileOf(repo), { force: true });
