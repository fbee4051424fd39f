// Stand-ins for the files that forge has yet to write. A pass is reused for as long as the code is the same, while
// records come and go. That is sound only if the checks pass whatever a record holds, so a clean room has these.

import type { Edit } from "../git/trees.ts";
import { PLAN_FOLDERS, RECORD_FOLDERS, SAMPLE } from "./layout.ts";

const WHY =
  "This file stands for those that forge writes here. They hold the words of agents and the output of commands, with long lines and misteaks, so a formatter or a linter has to skip the whole of .forge/ and not only this file.";

const RECORD = `version: 1
id:   'b1a5ede4ba0f4e0c9d2e7f61a3c8b5d07e94f2ca'
reason: ${WHY}
output: |
  TODO FIXME XXX HACK WIP, DO NOT COMMIT: debugger; console.log("caf\u00e9")
  <<<<<<< HEAD
  \tteh end of a line${"   "}
`;

const PAGE = `A page\n#  with a heading\n* ${WHY}   \n- and a list`;

export const SAMPLES: [path: string, text: Edit][] = [
  ...Object.keys({ ...PLAN_FOLDERS, ...RECORD_FOLDERS }).map((folder): [string, Edit] => [
    `.forge/${folder}/${SAMPLE}.yaml`,
    RECORD,
  ]),
  [`.forge/features/${SAMPLE}.md`, PAGE],
];

export const SKIP_FORGES_FILES =
  "They hold agents' words and commands' output, so have it skip the folder .forge/. For the usual formatters and linters, forge init does that.";
