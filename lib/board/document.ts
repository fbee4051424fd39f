import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packaged, template } from "../os/build.ts";
import type { Project } from "../project/project.ts";
import { jsonWithout, STEERING } from "../rules/text.ts";
import type { Embedded } from "./data.ts";
import { readDetails } from "./details.ts";
import { readOverview } from "./overview.ts";

// One HTML document that needs nothing from anywhere else.

const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** The policy lets only this style and this script apply, whatever a card or a diff holds. */
export function documentOf(embedded: Embedded): string {
  const [style, script] = [template("board.css"), readFileSync(packaged("dist", "board.js"), "utf8")];
  const policy = `default-src 'none'; style-src ${hashOf(style)}; script-src ${hashOf(script)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'`;
  // Without these two, no text in the data can end its element, or be read as an entity.
  const data = jsonWithout(new RegExp(`[<&]|${STEERING.source}`, "g"), embedded);
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}"><meta name="referrer" content="no-referrer"><link rel="icon" href="data:,">
<title>forge</title><style>${style}</style></head>
<body><noscript>This page needs JavaScript.</noscript><div id="board"></div><div id="data" hidden>${data}</div><script>${script}</script></body></html>
`;
}

/** A page that only reads, with every card in it. Those that have not landed come first, and then the newest. */
export async function standaloneDocument(project: Project): Promise<string> {
  const views = [...project.state.cards.values()];
  const ordered = [
    ...views.filter(({ state }) => state !== "done"),
    ...views.filter(({ state }) => state === "done").reverse(),
  ];
  const [overview, details] = await Promise.all([readOverview(project), readDetails(project, ordered)]);
  return documentOf({
    overview,
    details: Object.fromEntries(details.map((detail) => [detail.id, JSON.stringify(detail)])),
  });
}
