import { unique } from "../lists.ts";

// Which variables, and which values in a settings file, are secret.

export interface Secret {
  name: string;
  value: string;
}

/** These names are secret whatever their value. */
const SECRET_NAME =
  /TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|MASTER)_?KEY|(?<!BY|COM)PASS$|_(PAT|PWD?|PASS)(_|$)/;
/** These are as often the name of a plain setting, so the value has to look the part too. */
const DOUBTFUL_NAME = /(^|_)(KEY|DSN|AUTH|COOKIE|WEBHOOK|SALT)(_|$)/;
/** What is said about a secret is none. */
const ABOUT_A_SECRET =
  /PUBLIC|_(URL|URI|NAME|TYPE|MODE|HOST|PORT|PATH|FILE|DIR|TTL|EXPIRY|EXPIRES_IN|LENGTH|HEADER|DOMAIN|PROVIDER|METHOD|ISSUER|ALGORITHM)$/;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^@\s]+)@/;
/** What people use in place of a password on their own machine. Hiding these words would garble every message. */
const PLACEHOLDER =
  /^(pass(word)?|postgres|secret|changeme|example|test(ing)?|root|admin|dummy|guest|mysql|redis|dev(elopment)?)$/i;
const SHORTEST_ALONE = 6;

/** A version or a model's name has digits too, but in few places. */
function looksRandom(word: string): boolean {
  const turns = word.match(/[a-z](?=\d)|\d(?=[a-z])/gi)?.length ?? 0;
  return word.length >= 16 && turns > 0 && (turns >= 4 || /[a-z\d]{12}/i.test(word));
}

/** A switch, a count or a path. A key in base64 can begin with a slash too. */
function isSetting(value: string): boolean {
  const isPath = /^[~.]?\/[\w./-]*$/.test(value) && (value.includes(".") || !/[A-Z].*[A-Z].*[A-Z]/.test(value));
  return isPath || /^(true|false|yes|no|on|off|none|\d{0,5})$/i.test(value);
}

function hasSecretName({ name, value }: Secret): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_").toUpperCase();
  if (words.startsWith("GIT_CONFIG_") || isSetting(value)) return false;
  if (ABOUT_A_SECRET.test(words) && !words.includes("WEBHOOK")) return false;
  return SECRET_NAME.test(words) || (DOUBTFUL_NAME.test(words) && value.length >= (/\d/.test(value) ? 8 : 16));
}

function passwordIn(value: string): string | undefined {
  const password = URL_PASSWORD.exec(value)?.[1];
  return password && !PLACEHOLDER.test(password) ? password : undefined;
}

export const hasPlaceholderPassword = (url: string): boolean => URL_PASSWORD.test(url) && !passwordIn(url);

export const isSecretVariable = (variable: Secret): boolean =>
  hasSecretName(variable) || passwordIn(variable.value) !== undefined;

/** A value that is too short to recognise alone is recognised after its name. */
export function secretsOfVariable(variable: Secret): Secret[] {
  const { name } = variable;
  const password = passwordIn(variable.value);
  const decoded = password?.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (!password && !hasSecretName(variable)) return [];
  const values = password ? unique([password, decoded ?? password]) : [variable.value];
  return values
    .filter((value) => !PLACEHOLDER.test(value))
    .map((value) => ({ name, value: value.length >= SHORTEST_ALONE ? value : `${name}=${value}` }));
}

/** A value without quotes goes to the end of its line, or to a comment. */
const ASSIGNMENT =
  /([\w.-]{1,80})["']?[ \t]*(?:=|:(?![/_]))[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s{[].*?)(?=\s+#|,?\s*$))/g;

/** For any file of settings: an env file, JSON, YAML, an INI file, or a key by itself. */
export function secretsOfFile(path: string, text: string): Secret[] {
  return text.split("\n").flatMap((line) => {
    const assigned = [...line.matchAll(ASSIGNMENT)].map(([, name = "", ...values]) => ({
      name,
      value: values.find(Boolean) ?? "",
    }));
    const name = assigned[0]?.name ?? path;
    const random = line.split(/[^\w+-]+/).filter((word) => word !== name && looksRandom(word));
    return [...assigned.flatMap(secretsOfVariable), ...random.map((value) => ({ name, value }))];
  });
}
