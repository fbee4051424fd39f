// Variables that an agent's JSON settings hand on to the MCP server. Such settings cannot say "only if it is set", so each
// goes under a second name. An unset one then never arrives as empty, or in place of a value that the server has inherited.

const PREFIX = "FORGE_MCP_";

const referenceTo = (name: string) => `\${${name}:-}`;

/** The `env` of a server's entry. It holds references, which the agent resolves, and never a value. */
export const referencesTo = (names: readonly string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [`${PREFIX}${name}`, referenceTo(name)]));

/** Gives each variable its own name again. An agent that resolves no references has passed them on as they are. */
export function withHandedOn(env: Readonly<Record<string, string | undefined>>): Record<string, string | undefined> {
  const entries = Object.entries(env);
  const inherited = entries.filter(([name]) => !name.startsWith(PREFIX));
  const handedOn = entries
    .filter(([name]) => name.startsWith(PREFIX))
    .map(([name, value]) => [name.slice(PREFIX.length), value] as const)
    .filter(([name, value]) => value && value !== referenceTo(name));
  return Object.fromEntries([...handedOn, ...inherited]);
}
