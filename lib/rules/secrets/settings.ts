import type { SettingsPlace } from "../../ecosystems/ecosystem.ts";
import type { Span } from "./disguises.ts";
import { chanceIn } from "./placeholders.ts";
import { isSecretVariable } from "./values.ts";

// The credentials and the proxy in a file of settings: an INI file, TOML, YAML, JSON, properties, XML or .netrc.
// The file is never parsed and written anew, so all the rest of it stays exactly as it is.

const PROXY_KEY = /(^|[._-])(https?|all)?[_-]?(?<!no[_-])proxy$/i;

const QUOTED = String.raw`"{1,3}((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'`;
const IN_XML = String.raw`\s{0,200}(?:<!\[CDATA\[(.*?)\]\]>|([^<\s](?:[^<]*[^<\s])?))\s{0,200}`;

/** In each, the first group is the key, and the last that has matched is the value. */
const ENTRIES = [
  // A key that begins its line has the rest of that line as its value, up to a comment. It may be commented out itself.
  String.raw`^[\ufeff \t#;]{0,80}"?([^\s="'[<{]{1,200}?)"?(?:[ \t]*=[ \t]*|[ \t]*:[ \t]+|[ \t]+(?="))(?:${QUOTED}|([^\s{[]\S*(?:[ \t]+[^\s#;]\S*)*))`,
  // One within a line: in JSON, in an inline table, or in a shell command.
  String.raw`(?<=[\s{,;&?"'])(?=([\w.:-]{1,80})"?[ \t]*[=:][ \t]*(?:${QUOTED}|(?<=[= ])([^\s"';,&{}[]+)))`,
  String.raw`<([\w.-]{1,80})>${IN_XML}</\1>`,
  String.raw`<name>([\w.-]{1,80})</name>\s*<value>${IN_XML}</value>`,
  // In .netrc and in a file of properties, a space is enough between a key and its value.
  String.raw`(?<=^|[ \t])(login|[\w.]{0,80}[pP]assword)[ \t]+(?:${QUOTED}|([^\s=:"-]\S*))`,
].map((source) => new RegExp(source, "dgm"));

const COMMENT = /^[\ufeff \t]*[#;].*|<!--[\s\S]*?-->/gm;

export interface Entry extends Span {
  value: string;
}

export function entriesOf(text: string): Entry[] {
  return ENTRIES.flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const [start, end] = match.indices?.slice(2).findLast(Boolean) ?? [0, 0];
      return start < end ? { name: match[1] ?? "", value: text.slice(start, end), start, end } : [];
    }),
  );
}

/** With this many letters and digits that have come by chance, a value is a credential where one can stand, and with the second number anywhere. */
const LIKELY = 8;
const SURE = 16;

const URL_LOGIN = /(?<=\bhttps?:\/\/)([^\s/:"']*)(?::([^\s/"']*))?@/g;
const HEADER_LOGIN = /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{12,}/gi;
/** A word, with the path or the host's name that it may be part of. */
const WORD = /(?<![\w:/])~?\/[\w.][^\s"']*|\/\/[\w.-]+|([\w+=-]{20,})/g;
/** A certificate, and git's name for the public half of a key, are no secrets. */
const PUBLIC_KEY =
  /-----BEGIN CERTIFICATE-----[^-]*|^[ \t]*signingkey[ \t]*=[ \t]*"?(0x|[\dA-F]{8,40}\b|key::|ssh-|[~/]).*/gim;

const spanOf = ({ 0: found, index }: RegExpExecArray) => ({ start: index, end: index + found.length });

/** A token is also given as the user's name, as in `https://TOKEN@github.com` and `TOKEN:x-oauth-basic`. */
function loginsIn(text: string): Entry[] {
  return [...text.matchAll(URL_LOGIN)].flatMap((match) => {
    const [, user = "", password] = match;
    const values = [...(password ? [password] : []), ...(chanceIn(user) >= SURE ? [user] : [])];
    return values.map((value) => ({ name: user === value ? "" : user, value, ...spanOf(match) }));
  });
}

const headerLoginsIn = (text: string): Entry[] =>
  [...text.matchAll(HEADER_LOGIN)]
    .filter(([found]) => chanceIn(found) >= LIKELY)
    .map((match) => ({ name: "", value: match[0], ...spanOf(match) }));

/** What is a credential by its look alone, whatever its key is, and however the file's format continues a line. */
function tokensIn(text: string): Entry[] {
  const isMixed = (word: string) => [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(word));
  return [...text.matchAll(WORD)].flatMap((match) => {
    const word = (match[1] ?? "").replace(/^[\w-]*=(?=[^=])/, "");
    const { end } = spanOf(match);
    // The first parts of a signed token are the same for many, and its last part is the secret.
    return !word.startsWith("eyJ") && isMixed(word) && chanceIn(word) >= SURE
      ? { name: "", value: word, start: end - word.length, end }
      : [];
  });
}

/**
 * Each span is what has to go. Its value is the credential itself, and its name what stands before that. Only in a known
 * `place` is a word a credential by its look alone, since any other file may be full of hashes and ids.
 */
export function credentialsIn(text: string, place?: Pick<SettingsPlace, "credentialKeys">): Entry[] {
  const within = (pattern: RegExp) => {
    const spans = [...text.matchAll(pattern)].map(spanOf);
    return ({ start }: Entry) => spans.some((span) => span.start <= start && start < span.end);
  };
  const [isInComment, isPublic] = [within(COMMENT), within(PUBLIC_KEY)];
  function isCredential({ name, value }: Entry): boolean {
    if (place?.credentialKeys?.test(name)) return true;
    if (/(login|user(name)?|access|refresh)$/i.test(name)) return chanceIn(value) >= SURE;
    // Some files put the registry before the key. A value with a flag in it is a command, such as one of git's aliases.
    return (
      !value.includes("://") && !/ -\w?-?\w/.test(value) && isSecretVariable({ name: name.replace(/.*:/, ""), value })
    );
  }
  // Of two readings of one value, the longer counts.
  const entries = entriesOf(text);
  const isWhole = (entry: Entry) => !entries.some(({ start, end }) => start === entry.start && end > entry.end);
  const found = [
    ...entries.filter((entry) => isCredential(entry) && isWhole(entry)),
    ...loginsIn(text),
    ...headerLoginsIn(text),
    ...(place ? tokensIn(text) : []),
  ];
  return found.filter((entry) => !isPublic(entry) && (!isInComment(entry) || chanceIn(entry.value) >= LIKELY));
}

export const isProxyKey = (name: string): boolean => PROXY_KEY.test(name);

export const withoutComments = (text: string): string => text.replace(COMMENT, "");

/** The proxy that the file names, and the file without it. Inside the sandbox, only forge's own can be reached. */
export function splitOffProxy(text: string, { proxy }: Pick<SettingsPlace, "proxy">): { url?: string; rest: string } {
  if (proxy) return { url: proxy.urlIn(withoutComments(text)), rest: text.replace(proxy.pattern, "") };
  const proxyIn = (part: string) => entriesOf(part).find(({ name, value }) => isProxyKey(name) && /[:.]/.test(value));
  const named = proxyIn(withoutComments(text))?.value;
  const rest = text.replace(/^.*proxy.*$/gim, (line) => (proxyIn(line) ? "" : line));
  return { url: named && !named.includes("://") ? `http://${named}` : named, rest };
}
