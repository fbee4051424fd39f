// Which variables, and which values in a settings file, are secret.

export interface Secret {
  name: string;
  value: string;
}

const SECRET_NAME =
  /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(^|[_.-])(KEY|PASS|PAT|DSN|AUTH|COOKIE|WEBHOOK|SALT)([_.-]|$)|[_.-]PWD?$/i;
/** A switch, a count or a path is a setting, whatever its name. */
const SETTING = /^(true|false|yes|no|on|off|\d{0,5}|[~.]?\/[\w./-]*)$/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^@\s]+)@/;
/** What people use in place of a password on their own machine. Hiding these words would garble every message. */
const PLACEHOLDER =
  /^(password|postgres|secret|changeme|example|test(ing)?|root|admin|dummy|mysql|redis|dev(elopment)?)$/i;
const SHORTEST_ALONE = 6;

const hasSecretName = ({ name, value }: Secret) =>
  SECRET_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_")) &&
  !name.startsWith("GIT_CONFIG_") &&
  !SETTING.test(value);

export const isSecretVariable = (variable: Secret): boolean =>
  hasSecretName(variable) || URL_PASSWORD.test(variable.value);

/** A value that is too short to recognise alone is recognised after its name. */
export function secretsOfVariable(variable: Secret): Secret[] {
  const { name } = variable;
  const value = URL_PASSWORD.exec(variable.value)?.[1] ?? (hasSecretName(variable) ? variable.value : "");
  if (value === "" || PLACEHOLDER.test(value)) return [];
  return [{ name, value: value.length >= SHORTEST_ALONE ? value : `${name}=${value}` }];
}

const ASSIGNMENT = /([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#,{[][^\s]*))/g;
const looksRandom = (word: string) => word.length >= 16 && /\d/.test(word) && /[a-z]/i.test(word);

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
