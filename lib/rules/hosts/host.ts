// What forge needs of a git host. GitHub and GitLab each give it in their own way.

export type HostKind = "github" | "gitlab";

/** A pull request, or a merge request. Its branch is in this repository, and never in a fork. */
export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  branch: string;
  target: string;
  tip: string;
  body: string;
}

export interface Author {
  /** An app that the repository's owners have installed, such as the one behind a workflow's token. */
  isApp?: boolean;
  id: number;
  name: string;
}

export interface Comment {
  id: number;
  author: Author;
  at: string;
  body: string;
}

/** One remark of a review that requests changes. The review's own text has no place. */
export interface Remark extends Omit<Comment, "id"> {
  key: string;
  place?: { path: string; line?: number; commit: string };
}

export interface Issue {
  number: number;
  title: string;
  body: string;
}

export interface Host {
  kind: HostKind;
  noun: string;
  defaultBranch(): Promise<string>;
  /** Newest first. Without a branch, it gives all that are open. */
  requests(branch?: string): Promise<PullRequest[]>;
  /** Those that have been merged lately, newest first. */
  merged(): Promise<PullRequest[]>;
  open(request: Pick<PullRequest, "branch" | "target" | "body"> & { title: string }): Promise<PullRequest>;
  describe(request: PullRequest, body: string): Promise<void>;
  /** Oldest first. */
  comments(request: PullRequest): Promise<Comment[]>;
  /** Writes a new comment, or edits the one that is given. */
  comment(request: PullRequest, body: string, existing?: Comment): Promise<void>;
  remarks(request: PullRequest): Promise<Remark[]>;
  mayWrite(author: Author): Promise<boolean>;
  /** The open ones that have all of the labels, oldest first. */
  issues(labels: readonly string[]): Promise<Issue[]>;
}

/** The machine and the repository's path in a remote's URL. A folder has neither. */
export function addressOf(url: string): { hostname: string; path: string } | undefined {
  const [, hostname, path] =
    /^(?:https?|ssh|git):\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.+)/.exec(url) ??
    /^(?:[^/]*@)?([^/:]+):(?!\/\/)(.+)/.exec(url) ??
    [];
  return hostname && path ? { hostname, path: path.replace(/^\/|(\.git)?\/?$/g, "") } : undefined;
}
