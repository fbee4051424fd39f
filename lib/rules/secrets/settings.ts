import type { SettingsPlace } from "../../ecosystems/ecosystem.ts";
import type { Span } from "./disguises.ts";
import { looksRandom } from "./values.ts";

// The credentials and the proxy in a file of settings: an INI file, TOML, YAML, JSON, Java's properties, XML or .netrc.
// The file is never parsed and written anew, so all the rest of it stays exactly as it is.

const CREDENTIAL_KEY =
  /(token|passw(or)?d|passphrase|secret|secret_?(access_?)?key|api[_-]?key|credentials?|extraheader|(^|[._:-])(auth|pass|pwd|pat)|(smtp|ssl)pass)$/i;
/** These are as often the name of a plain setting, so the value has to look the part too. */
const DOUBTFUL_KEY = /((^|[._:-])([kK]ey|access|refresh)|[a-z]Key|_KEY)$/;
const PROXY_KEY = /(^|[._-])(https?|all)?[_-]?(?<!no[_-])proxy$/i;

/** In each, the first group is the key, and the last that has matched is the value. */
const ENTRIES = [
  // A key that begins its line has all the rest of that line as its value. It may be commented out.
  /^[ \t#;]*"?([^\s="'[<{]{1,200}?)"?(?:[ \t]*=[ \t]*|:[ \t]+|[ \t]+(?="))(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{[].*?)[ \t\r]*$)/dgm,
  // One within a line: in JSON, in an inline table, or in a shell command.
  /(?<=[\s{,;&?"'])(?=([\w.:-]{1,80})"?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?<==)([^\s"';,&}]+)))/dg,
  /<([\w.-]{1,80})>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*?))\s*<\/\1>/dg,
  /<name>\s*([\w.-]{1,80})\s*<\/name>\s*<value>\s*([^<]*?)\s*<\/value>/dg,
  /(?<=^|[ \t])(password)[ \t]+(?:"([^"\n]*)"|([^\s="]\S*))/dgm,
];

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

/** A user's name by itself is a token too, as in `https://TOKEN@github.com`, unless it is short. */
const URL_LOGIN = /(?<=\bhttps?:\/\/)(?:[^\s/:@"']*:([^\s/"']+)|([^\s/:@"']{20,}))@/g;
const HEADER_LOGIN = /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{12,}/gi;

/** Each span is what has to go, and its value is the credential itself. */
export function credentialsIn(text: string, place: Pick<SettingsPlace, "credentialKeys"> = {}): Entry[] {
  const isCredential = ({ name, value }: Entry) =>
    ((CREDENTIAL_KEY.test(name) || place.credentialKeys?.test(name)) && !/^(true|false)$/i.test(value)) ||
    (DOUBTFUL_KEY.test(name) && looksRandom(value) && !/^[~/]|^ssh-/.test(value));
  const matches = [...text.matchAll(URL_LOGIN), ...text.matchAll(HEADER_LOGIN)];
  const logins = matches.map(({ 0: found, 1: password, 2: token, index }) => ({
    name: "a login",
    value: password ?? token ?? found,
    start: index,
    end: index + found.length,
  }));
  return [...entriesOf(text).filter(isCredential), ...logins];
}

export const isProxyKey = (name: string): boolean => PROXY_KEY.test(name);

export const withoutComments = (text: string): string => text.replace(/^[ \t]*[#;].*|<!--[\s\S]*?-->/gm, "");

/** The proxy that the file names, and the file without it. Inside the sandbox, only forge's own can be reached. */
export function splitOffProxy(text: string, { proxy }: Pick<SettingsPlace, "proxy">): { url?: string; rest: string } {
  if (proxy) return { url: proxy.urlIn(withoutComments(text)), rest: text.replace(proxy.pattern, "") };
  const proxyIn = (part: string) => entriesOf(part).find(({ name, value }) => isProxyKey(name) && /[:.]/.test(value));
  const named = proxyIn(withoutComments(text))?.value;
  const rest = text.replace(/^.*proxy.*$/gim, (line) => (proxyIn(line) ? "" : line));
  return { url: named && !named.includes("://") ? `http://${named}` : named, rest };
}
