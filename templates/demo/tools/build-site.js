// The checkpoint of wave 3: the whole site can be built.
import { existsSync } from "node:fs";
import { parsePost } from "../src/index.js";

const parts = ["sitemap", "feed", "archive"];
const missing = parts.filter((name) => !existsSync(`src/${name}.js`));
if (missing.length > 0) {
  console.error(`The site cannot be built without: ${missing.join(", ")}`);
  process.exit(1);
}
const posts = [parsePost("Hello\n2024-03-15\n\nFirst words.")];
for (const name of parts) console.log((await import(`../src/${name}.js`))[name](posts, "https://example.com"));
