export { parsePost } from "./post.js";
