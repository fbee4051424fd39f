// Command output ends up in records, and records are committed.

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|_PAT$|DSN/i;
const SHORTEST = 8;

/** Replaces the values of variables whose names say that they are secret, and any password inside a URL among them. */
export function redactor(
  variables: Iterable<readonly [name: string, value: string | undefined]>,
): (text: string) => string {
  const secrets = [...variables].flatMap(([name, value = ""]) => {
    const secret =
      /:\/\/[^/:@\s]*:([^@\s]+)@/.exec(value)?.[1] ??
      (SECRET_NAME.test(name) && !name.startsWith("GIT_CONFIG_") ? value : "");
    return secret.length >= SHORTEST ? [{ name, secret }] : [];
  });
  return (text) => secrets.reduce((clean, { name, secret }) => clean.replaceAll(secret, () => `[${name}]`), text);
}
