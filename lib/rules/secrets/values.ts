import { anyEcosystem } from "../../ecosystems/all.ts";
import { unique } from "../lists.ts";
import { chanceIn } from "./placeholders.ts";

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
  /^(pass(word)?|postgres|secret|changeme|example|test(ing)?|root|admin|dummy|guest|android|mysql|redis|dev(elopment)?)$/i;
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

/** All tokens of one issuer begin alike, so only the signature tells one of them. */
const SIGNED_TOKEN = /\beyJ[\w-]+\.[\w-]+\.([\w-]{16,})/g;

/** All private keys of one type have the same frame, and begin alike. */
const KEY_FRAME = /-----END [A-Z ]+-----|-----BEGIN [A-Z ]+-----(\s|\\n)*(MII[\w+/]{45}|b3BlbnNzaC1rZXk[\w+/]{55})?/g;

/** The forms in which a credential is searched for. A value that is too short to recognise alone is recognised after its name. */
function formsOfSecret({ name, value }: Secret): Secret[] {
  const decoded = value.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  const values = unique([value, decoded].map((form) => form.replace(SIGNED_TOKEN, "$1").replace(KEY_FRAME, "").trim()));
  return values
    .filter((form) => !PLACEHOLDER.test(form))
    .map((form) => ({ name, value: form.length >= SHORTEST_ALONE ? form : `${name}=${form}` }));
}

/** `isKey` says that it is known to be a secret, whatever its name. */
export function secretsOfVariable(variable: Secret, isKey = false): Secret[] {
  const password = passwordIn(variable.value);
  if (password) return formsOfSecret({ name: variable.name, value: password });
  return (isKey && variable.value) || hasSecretName(variable) ? formsOfSecret(variable) : [];
}

/** A value of this many letters is no single word any more. */
const SHORTEST_PHRASE = 16;
/** So that a key by itself is never long enough to count as a part of its secret. */
const KEY_LETTERS = 8;

/**
 * For a value from a file of settings, which may only name a variable, or have a user's name or a header's before it.
 * One that is an ordinary word is recognised only after its `key`.
 */
export function secretsOfCredential({ name, value }: Secret, key = ""): Secret[] {
  if (/^\$\{?[\w.:-]+\}?$|^\{env:/.test(value) || isSetting(value) || PLACEHOLDER.test(value)) return [];
  const own = /^(?:[\w.@-]+: ?)?(?:(?:Bearer|Basic|token) )?(\S{8,})$/i.exec(value)?.[1] ?? value;
  const isWord = own.length < SHORTEST_PHRASE && chanceIn(own) === 0;
  return formsOfSecret({ name, value: isWord ? `${key.slice(-KEY_LETTERS)}=${own}` : own });
}

/** A value without quotes goes to the end of its line, or to a comment. */
const ASSIGNMENT =
  /([\w.-]{1,80})["']?[ \t]*(?:=|:(?![/_]))[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s{[].*?)(?=\s+#|,?\s*$))/g;

const assignmentsIn = (line: string): Secret[] =>
  [...line.replace(/\s{80,}/g, " ").matchAll(ASSIGNMENT)].map(([, name = "", ...values]) => ({
    name,
    value: values.find(Boolean) ?? "",
  }));

/** Its name says that its value is meant for everybody, as that of a web page's settings is. */
export function isPublished(variable: Secret): boolean {
  const name = variable.name.toUpperCase();
  if (/SECRET|PASSW|PRIVATE/.test(name) || passwordIn(variable.value)) return false;
  if (anyEcosystem("publicVariables", name) && !hasSecretName(variable)) return true;
  // A token for public repositories is a secret all the same.
  return /(^|_)(PUBLIC|PUBLISHABLE)(_|$)/.test(name) && !/TOKEN|CREDENTIAL|(^|_)PAT(_|$)/.test(name);
}

export const publicValuesOf = (text: string): string[] =>
  text.split("\n").flatMap((line) =>
    assignmentsIn(line)
      .filter(isPublished)
      .map(({ value }) => value),
  );

/** A larger file is full of ids and hashes, so only its names say what is secret. */
const LARGEST_SETTINGS = 64 * 1024;

/** For any file of settings: an env file, JSON, YAML, an INI file, or a key by itself. */
export function secretsOfFile(path: string, text: string): Secret[] {
  const isData = text.length > LARGEST_SETTINGS;
  const published = publicValuesOf(text);
  return text.split("\n").flatMap((line) => {
    const assigned = assignmentsIn(line).filter((variable) => !isPublished(variable));
    const name = assigned[0]?.name ?? path;
    const words = line.replace(SIGNED_TOKEN, "$1").split(/[^\w+-]+/);
    const isSecret = (word: string) =>
      !isData && word !== name && looksRandom(word) && !published.some((value) => value.includes(word));
    return [
      ...assigned.flatMap((variable) => secretsOfVariable(variable)),
      ...words.filter(isSecret).map((value) => ({ name, value })),
    ];
  });
}
