// The board in real Chromium and real Firefox, through one driver.
import { execSync } from "node:child_process";
import { createRequire } from "node:module";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { serveBoard } from "../support/board.js";
import { test } from "../support/project.js";

const require = createRequire(new URL("programs/", import.meta.url));
const { launch } = require("puppeteer-core");
const axe = require("axe-core");

const found = (...names) => execSync(names.map((name) => `command -v ${name}`).join(" || "), { encoding: "utf8" });

const BROWSERS = {
  // Chromium's own sandbox does not start as root, which CI may be.
  Chromium: () => ({ executablePath: found("chromium", "google-chrome").trim(), args: ["--no-sandbox"] }),
  Firefox: () => ({ executablePath: found("firefox-esr", "firefox").trim(), browser: "firefox" }),
};

/** A page, with the few steps that these tests take on it. */
async function open(browser, url, viewport = { width: 1200, height: 800 }) {
  const page = await browser.newPage();
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error));
  onTestFinished(() => page.close());
  await page.setViewport(viewport);
  await page.goto(String(url));
  const texts = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent));
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  return {
    page,
    troubles,
    texts,
    focused,
    shows: (selector, text) => expect.poll(async () => (await texts(selector)).join("\n")).toContain(text),
    go: (hash) => page.evaluate((to) => location.assign(to), hash),
    async tabTo(label) {
      for (let presses = 0; !(await focused()).startsWith(label); presses++) {
        expect(presses, `Tab does not reach "${label}".`).toBeLessThan(60);
        await page.keyboard.press("Tab");
      }
    },
    async violations() {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => axe.run());
      return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    },
  };
}

/** A night with a passed card, a parked one, and two behind that. */
async function mixedNight(project, title = "Do bad") {
  project.agent({
    good: {
      engineer: ({ write }) => write("src/good.js", 'export const good = "yes"; // Good.\n'),
      reviewer: () => ({ findings: [{ severity: "minor", family: "naming", text: "A poor name." }] }),
    },
    bad: {
      engineer: ({ write, card }) => write("src/bad.txt", card.title) ?? { status: "blocked", summary: card.title },
    },
  });
  const good = { allow: ["src/good.js"], verify: ["cat src/good.js"] };
  await project.night({ good, bad: { title }, next: { needs: ["bad"] }, last: { needs: ["next"] } }, 1);
}

describe.for(Object.keys(BROWSERS))("in %s", (name) => {
  let browser;
  beforeAll(async () => {
    browser = await launch(BROWSERS[name]());
  });
  afterAll(() => browser.close());

  test("the file stands alone, shows the evidence, keeps text as text, and fits a phone", async ({ project }) => {
    const title = `<img src=x onerror="document.title='pwned'"></script>${"long".repeat(40)}`;
    await mixedNight(project, title);
    await project.ok("board", "--out", "../board.html");
    const phone = { width: 360, height: 700 };
    const { page, troubles, shows, texts, go } = await open(
      browser,
      `file://${project.folder}/board.html#card-good`,
      phone,
    );

    await shows("#card-good .output", 'export const good = "yes"');
    await shows("#card-good", "Its verify fails without the change");
    await shows(".highlight", "A poor name.");
    await shows(".diff .hljs-string", '"yes"');
    await page.click(".evidence a");
    await shows(".line.cited", "export const good");

    await go("#card-last");
    await shows(".byline", "At the root: bad");
    for (const hash of ["#card-bad", "#wave-1", "#home"]) {
      await go(hash);
      await shows("main", title);
      const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
      expect([await page.evaluate(overflow), await texts("img, textarea, button.main")]).toEqual([0, []]);
    }
    expect([troubles, await page.evaluate(() => performance.getEntriesByType("resource").length)]).toEqual([[], 0]);
  });

  test("a morning takes the keyboard alone: revise with a note, defer, merge and land", async ({ project }) => {
    project.agent({ bad: { engineer: () => ({ status: "blocked", summary: "No." }) } });
    await project.night({ a: {}, b: {}, bad: {} }, 1, "auto");
    const { page, shows, tabTo, go, troubles } = await open(browser, await serveBoard(project));
    async function press(label) {
      await expect.poll(() => page.$(`button[aria-label^="${label}"]`)).not.toBeNull();
      await tabTo(label);
      await page.keyboard.press("Enter");
    }
    const becomes = (states) => expect.poll(project.states).toMatchObject(states);
    expect(page.url()).not.toContain("token");

    await tabTo("bad");
    await page.keyboard.press("Enter");
    await shows("main h2", "Do bad");
    await press("Defer");
    await expect.poll(() => project.read(".forge/cards/bad.yaml")).toContain("wave: 2");

    await go("#card-b");
    await shows("main", "src/b.txt");
    await tabTo("A note on b");
    await page.keyboard.type("--help; $(touch x)");
    await press("Revise");
    await becomes({ b: "ready" });

    await go("#card-a");
    await shows("main", "src/a.txt");
    await press("Merge");
    await becomes({ a: "staged" });

    await project.forge("run", "autonomy");
    expect(project.calls("engineer", "b").at(-1).prompt).toContain("--help; $(touch x)");
    await go("#wave-1");
    await press("Land");
    await becomes({ a: "done", b: "done" });
    expect([troubles, project.has("x")]).toEqual([[], false]);
  });

  test("it follows a run, and disturbs no scroll, focus, selection or note", async ({ project }) => {
    project.agent({
      long: { engineer: ({ write }) => write("src/long.txt", `${"wide ".repeat(200)}\n`.repeat(150)) },
      slow: { engineer: ({ until, work }) => console.error("Thinking hard.") ?? until("go").then(work) },
    });
    await project.night({ long: {} });
    const night = project.night({ slow: {} });
    const { page, shows, go, focused } = await open(browser, await serveBoard(project));
    await shows(".log", "Thinking hard.");

    await go("#card-long");
    await shows(".diff", "wide");
    await page.type("textarea", "Half a no");
    // Firefox scrolls to the caret a few frames after a key.
    await page.evaluate(async () => {
      for (let frame = 0; frame < 20; frame++) await new Promise(requestAnimationFrame);
    });
    await page.evaluate(() => {
      scrollTo(0, 900);
      document.querySelector(".diff").scrollLeft = 300;
    });
    const place = () => [scrollY, document.querySelector(".diff").scrollLeft, String(getSelection())];
    const before = await page.evaluate(place);
    project.flag("go");
    await night;
    await shows("header", "1 for you");

    expect(await page.evaluate(place)).toEqual(before);
    expect([await focused(), await page.$eval("textarea", ({ value }) => value)]).toEqual([
      "A note on long",
      "Half a no",
    ]);

    await page.evaluate(() => getSelection().selectAllChildren(document.querySelector(".line.added code")));
    project.write(".forge/cards/slow.yaml", "title: [oops\n");
    await shows(".notices", ".forge/cards/slow.yaml");
    expect(await page.evaluate(() => String(getSelection()))).toContain("wide wide");
  });

  test("each of 2,000 cards is reached by search, by filter and by link", async ({ project }) => {
    const numbers = Array.from({ length: 2000 }, (_, index) => index);
    project.cards(Object.fromEntries(numbers.map((n) => [`c${n}`, { wave: 1 + (n % 40), draft: n === 1500 }])));
    await project.ok("board", "--out", "../board.html");
    const { page, shows, texts } = await open(browser, `file://${project.folder}/board.html#card-c1999`);
    await shows("main h2", "Do c1999");
    expect((await texts("nav li")).length).toBeLessThan(300);

    await page.select("select", "draft");
    await expect.poll(() => texts("nav .name")).toEqual(["c1500"]);
    await page.select("select", "");
    await page.type("input", "C1234");
    await expect.poll(() => texts("nav .name")).toEqual(["c1234"]);
    await page.click("nav li a");
    await shows("main h2", "Do c1234");
  });

  test("an overridden card says so, and claims no reviewer's evidence", async ({ project }) => {
    project.agent({ a: { reviewer: ({ reject }) => reject("style") } });
    await project.night({ a: {} }, 1);
    await project.terminal(["answer", "a", "override", "--why", "Good enough."]);
    const { shows, texts, go } = await open(browser, await serveBoard(project));
    await go("#card-a");
    await shows(".highlight.override", "Good enough.");
    expect(await texts(".evidence, .criteria .met")).toEqual([]);
  });

  test("an accessibility checker finds nothing on any page", async ({ project }) => {
    await mixedNight(project);
    const { page, shows, go, violations } = await open(browser, await serveBoard(project));
    const pages = {
      "#home": "What needs you",
      "#card-good": "src/good.js",
      "#card-bad": "src/bad.txt",
      "#wave-1": "src/good.js",
    };
    // The driver can choose the colour scheme only in Chromium.
    for (const value of name === "Chromium" ? ["light", "dark"] : [undefined]) {
      if (value) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      for (const [hash, text] of Object.entries(pages)) {
        await go(hash);
        await shows("main", text);
        expect(await violations(), `${hash}, ${value}`).toEqual([]);
      }
    }
  });
});
