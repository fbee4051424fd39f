/** A post is a title line, a date line, and its text. */
export function parsePost(source) {
  const [title, date, ...text] = source.split("\n");
  return { title, date: new Date(date), text: text.join("\n").trim(), tags: [] };
}
