// Calls to a git host, through its own command, which holds the login.
import { execFile } from "node:child_process";
import { pause } from "../os/clock.ts";
import { refuse } from "../rules/refusal.ts";
import { oneLine, parsed } from "../rules/text.ts";

interface Reply {
  /** There is none if the program did not reach the host. */
  status?: number;
  head: string;
  body: string;
  error: string;
}

const TIMEOUT_MS = 60_000;
const READ_RETRIES_MS = [500, 2000];
const REPEAT = "Nothing is lost, and it is safe to repeat the command.";

/** `gh` and `glab` take the same flags, and print the same form. */
export class Api {
  readonly #program: "gh" | "glab";
  readonly #root: string;
  readonly #hostname: string[];

  constructor(program: "gh" | "glab", root: string, hostname: string | undefined) {
    this.#program = program;
    this.#root = root;
    // An alias in the person's ssh settings is no host's name, so the program's default host is meant.
    const isReal = hostname?.includes(".") && !/^git(hub|lab)\.com[-_]/.test(hostname);
    this.#hostname = hostname && isReal ? ["--hostname", hostname.replace(/^(www|(alt)?ssh)\./, "")] : [];
  }

  #call(method: string, path: string, fields?: object): Promise<Reply> {
    const input = fields ? ["--input", "-", "--header", "Content-Type: application/json"] : [];
    const args = ["api", ...this.#hostname, "--include", "--method", method, ...input, path];
    const env = { ...process.env, NO_COLOR: "1", CLICOLOR_FORCE: "", GH_FORCE_TTY: "", GLAB_CHECK_UPDATE: "false" };
    const options = { cwd: this.#root, env, timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 };
    return new Promise((resolve) => {
      const child = execFile(this.#program, args, options, (failure, stdout, stderr) => {
        const [, status, head = "", body = ""] = /^HTTP\S+ (\d+)(.*?)\r?\n\r?\n(.*)/s.exec(stdout) ?? [];
        const why = failure?.code === "ENOENT" ? "It is not installed." : failure?.killed && "It gave no answer.";
        resolve({ status: status ? Number(status) : undefined, head, body, error: why || stderr });
      });
      child.stdin?.on("error", () => {}).end(fields && JSON.stringify(fields));
    });
  }

  #refuse(what: string, { status, head, body, error }: Reply): never {
    const login = [this.#program, "auth", "login", ...this.#hostname].join(" ");
    if (status === undefined)
      refuse(
        `${this.#program} did not reach the host: ${oneLine(error)}`,
        `Install ${this.#program}, and log in: ${login}`,
      );
    if (status === 401) refuse(`The host does not accept the login of ${this.#program}.`, login);
    const header = (name: string) => new RegExp(`^(?:x-)?${name}: (\\d+)`, "im").exec(head)?.[1];
    if (status === 429 || (status === 403 && (header("retry-after") || header("ratelimit-remaining") === "0"))) {
      const seconds = Number(header("retry-after") ?? Number(header("ratelimit-reset")) - Date.now() / 1000);
      refuse(
        "The host's rate limit is reached.",
        `Wait ${seconds > 0 ? `${Math.ceil(seconds)} seconds` : "a minute"}. ${REPEAT}`,
      );
    }
    if (status < 300) refuse(`The host's reply to ${what} is empty, or is not what was asked for.`, REPEAT);
    const cure = status >= 500 ? REPEAT : "Check that the login may write to this repository and its pull requests.";
    return refuse(`The host answered ${what} with ${status}: ${oneLine(body) || "no reason"}`, cure);
  }

  async #read(path: string): Promise<Reply> {
    for (const wait of READ_RETRIES_MS) {
      const reply = await this.#call("GET", path);
      if ((reply.status ?? 0) < 500) return reply;
      await pause(wait);
    }
    return this.#call("GET", path);
  }

  #valueOf<Value>(what: string, reply: Reply, isList: boolean): Value {
    const value = (reply.status ?? 500) < 300 ? parsed<Value>(reply.body) : undefined;
    return value && Array.isArray(value) === isList ? value : this.#refuse(what, reply);
  }

  async get<Value>(path: string): Promise<Value> {
    return this.#valueOf(`GET ${path}`, await this.#read(path), false);
  }

  /** Nothing, if the host knows no such thing. */
  async find<Value>(path: string): Promise<Value | undefined> {
    const reply = await this.#read(path);
    return reply.status === 404 ? undefined : this.#valueOf(`GET ${path}`, reply, false);
  }

  /** Every page, or the first few. */
  async list<Item>(
    path: string,
    query: Record<string, string> = {},
    mostPages = Number.POSITIVE_INFINITY,
  ): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const reply = await this.#read(`${path}?${new URLSearchParams({ ...query, per_page: "100", page: `${page}` })}`);
      items.push(...this.#valueOf<Item[]>(`GET ${path}`, reply, true));
      if (page === mostPages || !/^(link:.*rel="next"|x-next-page: \d)/im.test(reply.head)) return items;
    }
  }

  /** It is never tried again here, because a write that seemed to fail may have arrived. */
  async send<Value>(method: "POST" | "PATCH" | "PUT", path: string, fields: object): Promise<Value> {
    return this.#valueOf(`${method} ${path}`, await this.#call(method, path, fields), false);
  }
}
