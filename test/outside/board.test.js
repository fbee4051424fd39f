// In real Chromium.
import { execSync } from "node:child_process";
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { test } from "../support/project.js";

const { chromium } = createRequire(new URL("programs/", import.meta.url))("playwright-core");

let browser;
beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ?? execSync("command -v chromium || command -v google-chrome", { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser.close());

async function open(url, options) {
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text())).on("pageerror", (error) => troubles.push(error));
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  onTestFinished(() => page.close());
  await page.goto(url);
  return { page, troubles };
}

test("the page stands alone, keeps text as text, and fits a phone in light and dark", async ({ project }) => {
  const title = `<img src=x onerror="document.title='pwned'"></script>${"long".repeat(40)}`;
  project.agent({
    bad: {
      engineer: ({ write, card }) => write("src/bad.txt", card.title) ?? { status: "blocked", summary: card.title },
    },
  });
  await project.night({ good: {}, bad: { title, needs: ["good"] } }, 1);
  await project.ok("board", "--out", "../board.html");
  const backgrounds = [];
  for (const colorScheme of ["light", "dark"]) {
    const { page, troubles } = await open(`file://${project.folder}/board.html`, {
      colorScheme,
      viewport: { width: 360, height: 700 },
    });
    await page.click(".urgent a");
    await page.click("#card-good summary");

    expect(await page.locator("h2").allInnerTexts()).toEqual(["What needs you", "Waves", "The last run"]);
    expect(await page.innerText("#card-bad .diff")).toContain(`+${title}`);
    expect(await page.innerText("#card-good .evidence")).toContain("good, attempt 1");
    expect([await page.locator(".graph path").count(), await page.locator(".timeline rect").count()]).toEqual([1, 4]);
    expect(await page.innerText(".figures")).toContain("0 reverted");
    expect(await page.evaluate(() => [document.documentElement.scrollWidth, document.images.length])).toEqual([360, 0]);
    expect(troubles).toEqual([]);
    backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  expect(backgrounds[0]).not.toBe(backgrounds[1]);
});

test("the served board is live and read-only, and its commands can be copied", async ({ project }) => {
  project.agent({ a: { engineer: ({ until, work }) => until("go").then(work) } });
  project.cards({ a: {} });
  const server = project.forge("board");
  onTestFinished(() => server.child.kill());
  await expect.poll(server.output).toContain("http://127.0.0.1:");
  const [url] = /http\S+/.exec(server.output());
  const { page } = await open(url);
  await page.click("#card-a summary");

  const night = project.night({});
  await page.getByText("round 1: engineer").waitFor();
  project.flag("go");
  await night;
  await page.getByRole("button", { name: "Copy forge land 1" }).click();

  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("forge land 1");
  expect(await page.getAttribute("#card-a", "open")).toBe("");
  expect((await fetch(url, { method: "POST" })).status).toBe(405);
  expect((await page.request.get(url, { headers: { host: "rebound.example" } })).status()).toBe(403);
});
