// A git host on loopback, for the real gh and glab. It keeps one repository, in GitHub's words and in GitLab's.
// Every GitHub request and reply is checked against GitHub's own description of its API.
import { execSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { faultsOfReply, faultsOfRequest, filledReply } from "./openapi.js";

const PEOPLE = {
  me: [1, "admin", 50],
  alice: [2, "write", 30],
  reader: [3, "read", 20],
  stranger: [4],
  "github-actions[bot]": [5],
};
const PAGE = 2;
const now = () => new Date().toISOString().replace(/\.\d+/, "");
const idOf = (name) => PEOPLE[name][0];

function githubRoutes(host) {
  const user = (login) => ({ id: idOf(login), login });
  const side = (ref, id) => ({ ref, sha: host.tipOf(ref), repo: { id } });
  const pull = ({ number, state, branch, target, body, fork }) => ({
    number,
    body,
    html_url: `https://github.example/o/r/pull/${number}`,
    state: state === "open" ? "open" : "closed",
    merged_at: state === "merged" ? now() : null,
    head: side(branch, fork ? 2 : 1),
    base: side(target, 1),
  });
  const comment = ({ id, author, at, body }) => ({ id, user: user(author), created_at: at, body });
  const repo = "/repos/{owner}/{repo}";
  return {
    [`GET ${repo}`]: () => ({ default_branch: "main", owner: user("me") }),
    [`GET ${repo}/pulls`]: ({ query: { head, state } }) =>
      host.requests
        .filter(
          (one) =>
            (state === "all" || (one.state === "open") !== (state === "closed")) &&
            (!head || head === `o:${one.branch}`),
        )
        .map(pull),
    [`POST ${repo}/pulls`]: ({ body: { head, base, ...rest } }) =>
      pull(host.open({ branch: head, target: base, ...rest })),
    [`PATCH ${repo}/pulls/{pull_number}`]: ({ last, body }) => pull(Object.assign(host.request(last), body)),
    [`GET ${repo}/issues/{issue_number}/comments`]: ({ last }) => host.request(last).comments.map(comment),
    [`POST ${repo}/issues/{issue_number}/comments`]: ({ last, body }) =>
      comment(host.say(host.account, body.body, host.request(last))),
    [`PATCH ${repo}/issues/comments/{comment_id}`]: ({ last, body }) => comment(host.edit(last, body)),
    [`GET ${repo}/pulls/{pull_number}/reviews`]: () =>
      host.reviews.map((one) => ({ ...comment(one), created_at: undefined, state: one.state, submitted_at: one.at })),
    [`GET ${repo}/pulls/{pull_number}/comments`]: () =>
      host.reviews.flatMap(({ id, notes, commit }) =>
        notes.map((note) => ({
          ...comment(note),
          pull_request_review_id: id,
          path: note.path,
          original_line: note.line,
          original_commit_id: commit,
        })),
      ),
    [`GET ${repo}/collaborators/{username}/permission`]: ({ last }) =>
      PEOPLE[last][1] && { permission: PEOPLE[last][1] },
    [`GET ${repo}/issues`]: ({ query }) => [
      ...host.labelled(query.labels).map(({ labels: _, ...issue }) => issue),
      { number: 999, title: "A pull request", pull_request: {} },
    ],
  };
}

function gitlabRoutes(host) {
  const user = (username) => ({ id: idOf(username), username });
  const request = ({ number, state, branch, target, body, fork }) => ({
    iid: number,
    description: body,
    web_url: `https://gitlab.example/o/r/-/merge_requests/${number}`,
    state: state === "open" ? "opened" : state,
    source_branch: branch,
    target_branch: target,
    source_project_id: fork ? 2 : 1,
    target_project_id: 1,
    sha: host.tipOf(branch),
  });
  const note = ({ id, author, at, body }) => ({ id, author: user(author), created_at: at, body, system: false });
  const onLines = () =>
    host.reviews.flatMap(({ notes, commit }) =>
      notes.map((one) => ({ ...note(one), position: { new_path: one.path, new_line: one.line, head_sha: commit } })),
    );
  const project = "/api/v4/projects/o%2Fr";
  return {
    [`GET ${project}`]: () => ({ default_branch: "main" }),
    [`GET ${project}/merge_requests`]: ({ query: { source_branch, state } }) =>
      host.requests
        .filter((one) => (!state || state.startsWith(one.state)) && (source_branch ?? one.branch) === one.branch)
        .map(request),
    [`POST ${project}/merge_requests`]: ({ body: { source_branch, target_branch, title, description } }) =>
      request(host.open({ branch: source_branch, target: target_branch, title, body: description })),
    [`PUT ${project}/merge_requests/{iid}`]: ({ last, body }) =>
      request(Object.assign(host.request(last), { body: body.description })),
    [`GET ${project}/merge_requests/{iid}/notes`]: ({ last }) => [
      { ...note({ id: 1, author: "me", at: now(), body: "/forge answer a abandon" }), system: true },
      ...host.request(last).comments.map(note),
      ...onLines(),
    ],
    [`POST ${project}/merge_requests/{iid}/notes`]: ({ last, body }) =>
      note(host.say(host.account, body.body, host.request(last))),
    [`PUT ${project}/merge_requests/{iid}/notes/{id}`]: ({ last, body }) => note(host.edit(last, body)),
    [`GET ${project}/merge_requests/{iid}/reviewers`]: () =>
      [...new Map(host.reviews.map(({ author, state }) => [author, state]))].map(([author, state]) => ({
        user: user(author),
        state: state === "APPROVED" ? "approved" : "requested_changes",
      })),
    [`GET ${project}/members/all/{id}`]: ({ last }) => {
      const [, , level] = Object.values(PEOPLE).find(([id]) => id === Number(last));
      return level && { access_level: level };
    },
    [`GET ${project}/issues`]: ({ query }) =>
      host.labelled(query.labels).map(({ number, title, body }) => ({ iid: number, title, description: body })),
  };
}

class Host {
  /** Newest first. */
  requests = [];
  reviews = [];
  issues = [];
  /** Whose token the programs have. */
  account = "me";
  writes = [];
  faults = [];
  #mishaps = [];
  #lastId = 100;

  constructor(project, kind) {
    this.project = project;
    this.kind = kind;
    this.routes = kind === "github" ? githubRoutes(this) : gitlabRoutes(this);
  }

  tipOf = (branch) => this.project.git(`-C ${this.project.remote} rev-parse -q --verify ${branch} || echo gone`);
  request = (number) => this.requests.find((one) => one.number === Number(number));
  labelled = (labels) =>
    this.issues.filter((issue) => !labels || labels.split(",").every((label) => issue.labels.includes(label)));
  edit = (id, fields) =>
    Object.assign(
      this.requests.flatMap(({ comments }) => comments).find((one) => one.id === Number(id)),
      fields,
    );
  bodies = (mark) =>
    this.requests[0].comments.map(({ body }) => body).filter((body) => body.startsWith(`<!-- forge:${mark}`));
  /** The next request that matches gets this reply. With `after`, it is carried out all the same. */
  fail = (pattern, status, { times = 1, ...reply } = {}) => this.#mishaps.push({ pattern, status, times, ...reply });

  open(fields) {
    this.requests.unshift({ number: this.requests.length + 1, state: "open", comments: [], ...fields });
    return this.requests[0];
  }

  say(author, body, request = this.requests[0]) {
    request.comments.push({ id: ++this.#lastId, author, at: now(), body });
    return request.comments.at(-1);
  }

  /** Each note is `[path, line, text]`. */
  review(author, notes, { body = "", state = "CHANGES_REQUESTED" } = {}) {
    const diff = this.project
      .git(`-C ${this.project.remote} diff --name-only main...${this.requests[0].branch}`)
      .split("\n");
    this.faults.push(...notes.filter(([path]) => !diff.includes(path)).map(([path]) => `${path} is not in the diff.`));
    const written = (words) => ({ id: ++this.#lastId, author, at: now(), body: words });
    const onLines = notes.map(([path, line, words]) => ({ ...written(words), path, line }));
    this.reviews.push({ ...written(body), state, commit: this.tipOf(this.requests[0].branch), notes: onLines });
  }

  #carryOut(method, url, body) {
    const patternOf = (route) => new RegExp(`^${route.replace(/{\w+}/g, "([^/]+)")}$`);
    const called = `${method} ${url.pathname}`;
    const route = Object.keys(this.routes).find((one) => patternOf(one).test(called));
    const query = Object.fromEntries(url.searchParams);
    const isTooLong = (body?.body ?? "").length > 65_536;
    if (!route || isTooLong) this.faults.push(`${called} cannot be served.`);
    if (route && this.kind === "github") this.faults.push(...faultsOfRequest(route, query, body));
    if (method !== "GET") this.writes.push(called);
    const found = this.routes[route]?.({ last: decodeURIComponent(patternOf(route).exec(called).at(-1)), query, body });
    if (!found) return { status: 404, body: '{"message":"Not Found"}' };

    const page = Number(query.page ?? 1);
    const size = found.length > 20 ? Number(query.per_page) : PAGE;
    const hasMore = found.length > page * size;
    const part = Array.isArray(found) ? found.slice((page - 1) * size, page * size) : found;
    const value = this.kind === "github" ? filledReply(route, part) : part;
    if (this.kind === "github") this.faults.push(...faultsOfReply(route, value));
    const next = this.kind === "github" ? { link: `<${url}>; rel="next"` } : { "x-next-page": page + 1 };
    return { status: method === "POST" ? 201 : 200, body: JSON.stringify(value), headers: hasMore ? next : {} };
  }

  async reply(request) {
    const url = new URL(request.url, "http://host.example");
    const sent = await text(request);
    const mishap = this.#mishaps.find(
      ({ pattern, times }) => times > 0 && pattern.test(`${request.method} ${url.pathname}`),
    );
    const reply = (!mishap || mishap.after) && this.#carryOut(request.method, url, sent ? JSON.parse(sent) : undefined);
    if (mishap) mishap.times--;
    return mishap ?? reply;
  }
}

export const linkProgram = (project, name) =>
  symlinkSync(execSync(`command -v ${name}`, { encoding: "utf8" }).trim(), project.path(`../bin/${name}`));

/** Gives the project's remote a host's address. `host.join(clone)` does the same for another clone. */
export async function startHost(project, kind) {
  const host = new Host(project, kind);
  const server = createServer(async (request, response) => {
    const { status, headers, body } = await host.reply(request);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    expect(host.faults).toEqual([]);
  });

  const local = `127.0.0.1:${server.address().port}`;
  // gh speaks plain HTTP to this name. The proxy takes that to the server, and keeps anything else from leaving the machine.
  const hostname = kind === "github" ? "github.localhost" : "gitlab.example";
  const url = `https://${hostname}/o/r.git`;
  const proxies = {
    HTTP_PROXY: `http://${local}`,
    HTTPS_PROXY: `http://${local}`,
    DO_NOT_TRACK: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
  };
  const token = kind === "github" ? { GH_TOKEN: "made-up-token" } : { GITLAB_TOKEN: "made-up-token" };
  linkProgram(project, kind === "github" ? "gh" : "glab");
  mkdirSync(project.path("../.config/glab-cli"), { recursive: true });
  const settings = `telemetry: false\nhosts:\n  ${hostname}:\n    api_host: ${local}\n    api_protocol: http\n`;
  project.write("../.config/glab-cli/config.yml", settings, 0o600);
  project.git(`config --global url.${project.remote}.insteadOf ${url}`);
  host.join = (clone, { withToken = true } = {}) => {
    clone.git(`remote set-url origin ${url}`);
    Object.assign(clone.env, proxies, withToken && token);
    return clone;
  };
  host.join(project);
  return host;
}
