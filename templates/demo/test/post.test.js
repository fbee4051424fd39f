import assert from "node:assert/strict";
import test from "node:test";
import { parsePost } from "../src/index.js";

test("a post has a title and a text", () => {
  const { title, text } = parsePost("Hello\n2024-03-15\n\nFirst words.");
  assert.deepEqual([title, text], ["Hello", "First words."]);
});
