import { gitConfig } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";

// For agents, and for the checks that run their code: no URL to push to, and no way to a git host's credentials.

const NOWHERE = "forge-forbids-pushing://";

/** Variables to add to the child's environment. */
export async function readNoPushing(repo: Repo): Promise<Record<string, string>> {
  const listing = await gitConfig(repo, "-z", "--get-regexp", "^(remote\\..*\\.(url|pushurl)|http\\..*extraheader)$");
  const configured = (listing?.split("\0") ?? []).filter(Boolean).map((row) => row.split("\n", 2));
  const settings = [
    ["credential.helper", ""],
    // The key that signs the person's commits is not for a test that makes some.
    ["commit.gpgSign", "false"],
    ...["https://", "http://", "ssh://", "git://", "git@"].map((prefix) => [`url.${NOWHERE}.pushInsteadOf`, prefix]),
    ...configured.flatMap(([key = "", url = ""]) => {
      // An empty header clears the token that CI checkouts leave there.
      if (key.endsWith("header")) return [[key, ""]];
      // An explicit pushurl is exempt from pushInsteadOf. A URL is cut where its password or token begins.
      const rewrite = key.endsWith("pushurl") ? "insteadOf" : "pushInsteadOf";
      return [
        [
          `url.${NOWHERE}.${rewrite}`,
          url.replace(/(?<=:\/\/[^/:@]*:)[^@]*@.*|(?<=^https?:\/\/[^/:@]{4})[^/:@]*@.*/, ""),
        ],
      ];
    }),
  ];
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const numbered = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return {
    ...Object.fromEntries(numbered),
    GIT_CONFIG_COUNT: String(first + settings.length),
    GIT_SSH_COMMAND: "false",
    GH_CONFIG_DIR: "/dev/null/gh",
    GLAB_CONFIG_DIR: "/dev/null/glab",
  };
}
