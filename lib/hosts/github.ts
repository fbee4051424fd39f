import type { Author, Comment, Host, PullRequest, Remark } from "../rules/hosts/host.ts";
import type { Api } from "./api.ts";

type User = { id: number; login: string } | null;
type Side = { ref: string; sha: string; repo: { id: number } | null };

interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  body: string | null;
  head: Side;
  base: Side;
}

interface Written {
  id: number;
  user: User;
  created_at: string;
  body?: string;
}

interface Review extends Omit<Written, "created_at"> {
  state: string;
  submitted_at: string;
}

interface ReviewComment extends Written {
  pull_request_review_id: number | null;
  path: string;
  side?: string;
  original_line?: number;
  original_commit_id: string;
}

type IssueOrPull = { number: number; title: string; body?: string | null; pull_request?: object };

const authorOf = (user: User): Author => ({
  id: user?.id ?? 0,
  name: user?.login ?? "ghost",
  isApp: user?.login.endsWith("[bot]"),
});

const ownOf = (pulls: readonly Pull[]) =>
  pulls.filter(({ head, base }) => head.repo?.id === base.repo?.id).map(requestOf);

const endOf = (mergedAt: Pull["merged_at"]) => (mergedAt ? "merged" : "closed");

const requestOf = ({ number, html_url, state, merged_at, body, head, base }: Pull): PullRequest => ({
  number,
  url: html_url,
  state: state === "open" ? "open" : endOf(merged_at),
  branch: head.ref,
  target: base.ref,
  tip: head.sha,
  body: body ?? "",
});

const commentOf = ({ id, user, created_at, body = "" }: Written): Comment => ({
  id,
  author: authorOf(user),
  at: created_at,
  body,
});

/** A request for changes stands until its author approves. */
function remarksOf(reviews: readonly Review[], comments: readonly ReviewComment[]): Remark[] {
  const isWithdrawn = ({ user }: Review, index: number) =>
    reviews.slice(index).some((later) => later.state === "APPROVED" && later.user?.id === user?.id);
  const standing = reviews.filter(
    (review, index) => review.state === "CHANGES_REQUESTED" && !isWithdrawn(review, index),
  );
  return standing.flatMap(({ id, user, submitted_at: at, body = "" }) => {
    const author = authorOf(user);
    const onLines = comments
      .filter((comment) => comment.pull_request_review_id === id)
      .map(({ id: own, body: text = "", path, side, original_line, original_commit_id: commit }) => {
        // A removed line has no number in the new file.
        const line = side === "LEFT" ? undefined : (original_line ?? undefined);
        return { key: `line-${own}`, author, at, body: text, place: { path, line, commit } };
      });
    return [...(body.trim() ? [{ key: `review-${id}`, author, at, body }] : []), ...onLines];
  });
}

/** Without a path, `gh` finds the repository by itself. */
export function github(api: Api, path = "{owner}/{repo}"): Host {
  const repo = `repos/${path}`;
  return {
    kind: "github",
    noun: "pull request",
    defaultBranch: async () => (await api.get<{ default_branch: string }>(repo)).default_branch,
    async requests(branch) {
      const owner = path.startsWith("{") ? (await api.get<{ owner: User }>(repo)).owner?.login : path.split("/")[0];
      const pulls = await api.list<Pull>(`${repo}/pulls`, branch ? { state: "all", head: `${owner}:${branch}` } : {});
      return ownOf(pulls);
    },
    merged: async () =>
      ownOf(await api.list(`${repo}/pulls`, { state: "closed" }, 1)).filter(({ state }) => state === "merged"),
    open: async ({ branch, target, title, body }) =>
      requestOf(await api.send("POST", `${repo}/pulls`, { head: branch, base: target, title, body })),
    describe: ({ number }, body) => api.send("PATCH", `${repo}/pulls/${number}`, { body }),
    comments: async ({ number }) => (await api.list<Written>(`${repo}/issues/${number}/comments`)).map(commentOf),
    comment: ({ number }, body, existing) =>
      existing
        ? api.send("PATCH", `${repo}/issues/comments/${existing.id}`, { body })
        : api.send("POST", `${repo}/issues/${number}/comments`, { body }),
    async remarks({ number }) {
      const reviews = await api.list<Review>(`${repo}/pulls/${number}/reviews`);
      return reviews.length > 0 ? remarksOf(reviews, await api.list(`${repo}/pulls/${number}/comments`)) : [];
    },
    async mayWrite({ name }) {
      const found = await api.find<{ permission: string }>(
        `${repo}/collaborators/${encodeURIComponent(name)}/permission`,
      );
      return found?.permission === "admin" || found?.permission === "write";
    },
    async issues(labels) {
      const query = { direction: "asc", ...(labels.length > 0 && { labels: labels.join() }) };
      const all = await api.list<IssueOrPull>(`${repo}/issues`, query);
      return all.flatMap(({ number, title, body, pull_request }) =>
        pull_request ? [] : { number, title, body: body ?? "" },
      );
    },
  };
}
