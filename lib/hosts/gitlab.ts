import type { Comment, Host, PullRequest } from "../rules/hosts/host.ts";
import type { Api } from "./api.ts";

interface MergeRequest {
  iid: number;
  web_url: string;
  state: string;
  source_branch: string;
  target_branch: string;
  source_project_id: number;
  target_project_id: number;
  sha: string;
  description: string | null;
}

interface Note {
  id: number;
  author: { id: number; username: string };
  created_at: string;
  body: string;
  system: boolean;
  resolved?: boolean;
  position?: { new_path: string; new_line: number | null; head_sha: string } | null;
}

const DEVELOPER = 30;

const requestOf = ({
  iid,
  web_url,
  state,
  source_branch,
  target_branch,
  sha,
  description,
}: MergeRequest): PullRequest => ({
  number: iid,
  url: web_url,
  state: state === "closed" || state === "merged" ? state : "open",
  branch: source_branch,
  target: target_branch,
  tip: sha,
  body: description ?? "",
});

const commentOf = ({ id, author, created_at, body }: Note): Comment => ({
  id,
  author: { id: author.id, name: author.username },
  at: created_at,
  body,
});

/** Without a path, `glab` finds the project by itself. */
export function gitlab(api: Api, path?: string): Host {
  const project = `projects/${path ? encodeURIComponent(path) : ":fullpath"}`;
  const at = ({ number }: PullRequest) => `${project}/merge_requests/${number}`;
  const notes = async (request: PullRequest) =>
    (await api.list<Note>(`${at(request)}/notes`, { sort: "asc" })).filter(({ system }) => !system);
  async function requests(query: Record<string, string>, mostPages?: number): Promise<PullRequest[]> {
    const all = await api.list<MergeRequest>(`${project}/merge_requests`, query, mostPages);
    return all.filter((one) => one.source_project_id === one.target_project_id).map(requestOf);
  }
  return {
    kind: "gitlab",
    noun: "merge request",
    defaultBranch: async () => (await api.get<{ default_branch: string }>(project)).default_branch,
    requests: (branch) => requests(branch ? { source_branch: branch } : { state: "opened" }),
    merged: () => requests({ state: "merged" }, 1),
    async open({ branch, target, title, body }) {
      const fields = { source_branch: branch, target_branch: target, title, description: body };
      return requestOf(await api.send("POST", `${project}/merge_requests`, fields));
    },
    describe: (request, description) => api.send("PUT", at(request), { description }),
    comments: async (request) => (await notes(request)).map(commentOf),
    comment: (request, body, existing) =>
      existing
        ? api.send("PUT", `${at(request)}/notes/${existing.id}`, { body })
        : api.send("POST", `${at(request)}/notes`, { body }),
    /** GitLab ties no note to a review. So these are the unresolved notes on lines of whoever now requests changes. */
    async remarks(request) {
      const reviewers = await api.list<{ user: { id: number }; state: string }>(`${at(request)}/reviewers`);
      const asking = reviewers.filter(({ state }) => state === "requested_changes").map(({ user }) => user.id);
      return (asking.length > 0 ? await notes(request) : []).flatMap((note) => {
        const { id, author, position, resolved } = note;
        if (!position || resolved || !asking.includes(author.id)) return [];
        const place = { path: position.new_path, line: position.new_line ?? undefined, commit: position.head_sha };
        return { ...commentOf(note), key: `line-${id}`, place };
      });
    },
    mayWrite: async ({ id }) =>
      ((await api.find<{ access_level: number }>(`${project}/members/all/${id}`))?.access_level ?? 0) >= DEVELOPER,
    async issues(labels) {
      const query = { state: "opened", sort: "asc", ...(labels.length > 0 && { labels: labels.join() }) };
      const all = await api.list<{ iid: number; title: string; description: string | null }>(
        `${project}/issues`,
        query,
      );
      return all.map(({ iid, title, description }) => ({ number: iid, title, body: description ?? "" }));
    },
  };
}
