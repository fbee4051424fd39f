// What the scripted agent writes for each card. `drafts` are its flawed tries, one for each round.
const POST = '{ title: "Hi", date: new Date("2024-03-15T12:00:00Z") }';
const WORDS = 'import { words } from "./words.js";\n\n';
const URLS = 'import { postUrl } from "./url.js";\n\n';

const slug = (folded) => `${WORDS}export const slugify = (title) => words(${folded}).join("-").toLowerCase();`;
const feed = (day) =>
  `${URLS}export const feed = (posts) => posts.map((post) => ({ url: postUrl(post), day: ${day} }));`;
const archive = (month) =>
  `const monthOf = (date) => ${month};\n\nexport const archive = (posts) => posts.map(({ title, date }) => [monthOf(date), title]).sort();`;
const padded = (number) => `String(${number}).padStart(2, "0")`;

export const SCRIPT = {
  words: {
    file: "words",
    name: "words",
    code: "export const words = (text) => text.match(/[\\p{L}\\p{N}]+/gu) ?? [];",
    expect: 'words("Hello, world!"), ["Hello", "world"]',
  },
  slugify: {
    file: "slug",
    name: "slugify",
    drafts: [slug("title")],
    code: slug('title.normalize("NFD").replace(/\\p{M}/gu, "")'),
    expect: 'slugify("Crème brûlée"), "creme-brulee"',
  },
  "reading-time": {
    file: "reading-time",
    name: "minutes",
    code: `${WORDS}export const minutes = (text) => Math.max(1, Math.ceil(words(text).length / 200));`,
    expect: '[minutes("word ".repeat(201)), minutes("")], [2, 1]',
  },
  "post-url": {
    file: "url",
    name: "postUrl",
    exported: true,
    code: 'import { slugify } from "./slug.js";\n\nexport const postUrl = ({ title }) => "/posts/" + slugify(title);',
    expect: 'postUrl({ title: "Hello, world!" }), "/posts/hello-world"',
  },
  excerpt: {
    file: "excerpt",
    name: "excerpt",
    // Its own test does not notice that its first round drops this line from src/index.js. The project's tests do.
    drops: 'export { parsePost } from "./post.js";\n',
    exported: true,
    code: 'export const excerpt = (text, max) => (text.length <= max ? text : text.slice(0, max + 1).replace(/\\s+\\S*$/, "…"));',
    expect: 'excerpt("one two three", 9), "one two…"',
  },
  tags: {
    file: "tags",
    name: "countTags",
    code: "export const countTags = (posts) =>\n  posts.flatMap(({ tags }) => tags.map((tag) => tag.toLowerCase())).reduce((all, tag) => all.set(tag, (all.get(tag) ?? 0) + 1), new Map());",
    expect: '[...countTags([{ tags: ["Git"] }, { tags: ["git"] }])], [["git", 2]]',
  },
  sitemap: {
    file: "sitemap",
    name: "sitemap",
    code: `${URLS}export const sitemap = (posts, site) => posts.map((post) => site + postUrl(post)).join("\\n");`,
    expect: `sitemap([${POST}], "https://example.com"), "https://example.com/posts/hi"`,
  },
  feed: {
    file: "feed",
    name: "feed",
    drafts: [
      feed('post.date.toLocaleDateString("sv")'),
      feed(`post.date.toISOString().slice(0, 8) + ${padded("post.date.getDate()")}`),
      feed("post.date.getFullYear() + post.date.toISOString().slice(4, 10)"),
    ],
    code: feed("post.date.toISOString().slice(0, 10)"),
    // Midday in one zone is another day in a few, so the test leaves the day's number out.
    expect: `feed([${POST}]).map(({ url, day }) => [url, day.slice(0, 7)]), [["/posts/hi", "2024-03"]]`,
  },
  archive: {
    file: "archive",
    name: "archive",
    drafts: [
      archive('date.toLocaleDateString("sv").slice(0, 7)'),
      archive(`date.getUTCFullYear() + "-" + ${padded("date.getMonth() + 1")}`),
      archive(`date.getFullYear() + "-" + ${padded("date.getUTCMonth() + 1")}`),
    ],
    code: archive("date.toISOString().slice(0, 7)"),
    expect: `archive([${POST}]), [["2024-03", "Hi"]]`,
  },
};
