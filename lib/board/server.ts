// The live board, on loopback. Anybody on this machine can read it. Acting takes the token that only the starting
// terminal was given, so that neither another site nor a card's agent can speak for the person.

import { timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { json } from "node:stream/consumers";
import { lines, problemText } from "../messages/layout.ts";
import type { Project } from "../project/project.ts";
import { messageOf, Refusal } from "../rules/refusal.ts";
import { act } from "./act.ts";
import type { Overview, Update } from "./data.ts";
import { readDetails, readLogParts } from "./details.ts";
import { documentOf } from "./document.ts";
import { readOverview } from "./overview.ts";

type Reply = [status: number, body?: string | object];

const LARGEST_REQUEST = 64 * 1024;

class Board {
  readonly #read: () => Promise<Project>;
  readonly #token: Buffer;
  #good: { project: Project; overview: Overview } | undefined;

  constructor(read: () => Promise<Project>, token: string) {
    this.#read = read;
    this.#token = Buffer.from(token);
  }

  /** A slip in one file does not empty the page. */
  async update(): Promise<Update> {
    try {
      const project = await this.#read();
      this.#good = { project, overview: await readOverview(project) };
      return { overview: this.#good.overview };
    } catch (error) {
      if (!this.#good) throw error;
      const problems =
        error instanceof Refusal ? lines(error.problems.slice(0, 10).map(problemText)) : messageOf(error);
      return { overview: this.#good.overview, problems };
    }
  }

  async #get({ pathname, searchParams }: URL): Promise<Reply> {
    if (pathname === "/") return [200, documentOf(await this.update())];
    if (pathname === "/update") return [200, await this.update()];
    const project = this.#good?.project;
    const views = searchParams.getAll("card").flatMap((id) => project?.state.cards.get(id) ?? []);
    if (project && pathname === "/details") return [200, await readDetails(project, views)];
    if (project && views[0] && pathname === "/log") return [200, await readLogParts(project, views[0].id)];
    return [404];
  }

  async #post(request: IncomingMessage): Promise<Reply> {
    const { origin, host, authorization = "", "content-length": length } = request.headers;
    const given = Buffer.from(authorization.replace(/^Bearer /, ""));
    const hasToken = given.length === this.#token.length && timingSafeEqual(given, this.#token);
    if (!hasToken || origin !== `http://${host}`)
      return [403, { ok: false, text: "To act, open the address that forge board printed." }];
    if (!(Number(length) <= LARGEST_REQUEST)) return [413, { ok: false, text: "The note is too long." }];
    return [200, await act(await this.#read(), Object(await json(request)))];
  }

  async reply(request: IncomingMessage): Promise<Reply> {
    // Any other name means that a web page has pointed its own domain at this machine.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host ?? "")) return [403];
    const url = new URL(request.url ?? "/", "http://localhost");
    if (request.method === "GET" || request.method === "HEAD") return this.#get(url);
    return request.method === "POST" && url.pathname === "/act" ? this.#post(request) : [405];
  }
}

export async function boardServer(read: () => Promise<Project>, token: string): Promise<Server> {
  const board = new Board(read, token);
  await board.update();
  return createServer(async (request, response) => {
    const [status, body = ""] = await board
      .reply(request)
      .catch((error): Reply => [500, { ok: false, text: messageOf(error) }]);
    response.writeHead(status, {
      "content-type": typeof body === "string" ? "text/html; charset=utf-8" : "application/json",
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      "x-frame-options": "DENY",
    });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
}
