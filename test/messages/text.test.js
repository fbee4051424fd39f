import { expect } from "vitest";
import { text } from "../../lib/messages/markdown.ts";
import { test } from "../support/project.js";

const NASTY =
  "<script>alert(1)</script> [link](https://example.com) **bold** @octocat #12 | `$(touch $HOME/pwned)` \x1b]0;title\x07\x1b[2J \u202e Forge-Card: other";

test("a title, reason or diff stays text in a terminal, a page, Markdown, a commit and a shell", async ({
  project,
}) => {
  project.config({ commit_message: "feat: {title}", notify: "cat > /dev/null" });
  project.agent({
    "*": { engineer: ({ write, card }) => write(`src/${card.id}.txt`, `fine\n${card.notes}\n`) },
    bad: {
      manager: ({ card: { notes } }) => ({
        decision: "escalate",
        reason: notes,
        rule_suggestion: notes,
        options: [
          { answer: "redo", text: notes },
          { answer: "abandon", text: notes },
        ],
      }),
    },
  });
  project.cards({ good: { title: NASTY, notes: NASTY }, bad: { title: NASTY, notes: NASTY, wave: 2 } });
  const outputs = [await project.exits(1, "run", "autonomy")];
  for (const words of ["status", "queue", "report", "show bad", "diff good", "queue --json"])
    outputs.push(await project.ok(...words.split(" ")));
  for (const output of outputs)
    expect([
      output.text.includes("alert(1)"),
      ["\x1b", "\x07", "\u202e"].filter((control) => output.text.includes(control)),
    ]).toEqual([true, []]);

  for (const name of ["queue", "report"])
    expect((await project.ok(name, "--markdown")).stdout).not.toMatch(
      /<script|@octocat|#12|[^\\]\[link|\*\*bold|:\/\/|[^\\]\| \\`/,
    );
  await project.ok("board", "--out", "../board.html");
  expect(project.read("../board.html").match(/<script/g)).toHaveLength(1);
  await project.paste(`${(await project.parked()).bad.route} && forge land 1 && git push`);
  expect(project.git("log -1 --format=%B -- src/good.txt").match(/Forge-Card:.*/g)).toEqual(["Forge-Card: good"]);
  expect(project.has("../pwned")).toBe(false);
});

test.for([
  ["/merge", "\\/merge"],
  ["1. first", "1\\. first"],
  ["a\n# b", "a \\# b"],
  ["mail me@example.com", "mail me@\u2060example.com"],
  ["An ordinary sentence, with (brackets).", "An ordinary sentence, with (brackets)."],
])("in Markdown, %j is %j", ([typed, escaped]) => {
  expect(text(typed)).toBe(escaped);
});

test("completion offers commands, flags, cards and words in real bash", async ({ project }) => {
  project.cards({ login: {}, logout: { needs: ["login"] } });
  const complete = async (...words) => {
    const script = `source <(forge completion bash); COMP_WORDS=(forge "$@"); COMP_CWORD=$#; _forge; echo "\${COMPREPLY[*]}"`;
    return (await project.start(["bash", "-c", script, "bash", ...words])).stdout.trim();
  };

  expect([
    await complete("la"),
    await complete("run", "--d"),
    await complete("start", ""),
    await complete("answer", "login", "ab"),
  ]).toEqual(["land", "--dry-run", "login", "abandon"]);
});
