// The layers of lib/, from the top. A file may import from its own layer and from those below it.
const LAYERS = [
  "cli",
  "board",
  "mcp",
  "setup",
  "pull-request",
  "conductor",
  "planner",
  "run",
  "actions",
  "attempt",
  "preflight",
  "session",
  "landing",
  "agents",
  "guard",
  "write",
  "team",
  "staging",
  "worktrees",
  "sandbox",
  "secrets",
  "project",
  "store",
  "hosts",
  "git",
  "os",
  "messages",
  "rules",
  "ecosystems",
];

const layerRules = LAYERS.map((layer, index) => ({
  name: `${layer}-imports-downwards`,
  severity: "error",
  from: { path: `^lib/${layer}/` },
  to: { path: "^lib/", pathNot: `^lib/(${LAYERS.slice(index).join("|")})/` },
}));

export default {
  forbidden: [
    ...layerRules,
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "every-file-is-in-a-layer",
      severity: "error",
      from: { pathNot: `^lib/(${LAYERS.join("|")})/` },
      to: {},
    },
    {
      name: "rules-and-messages-are-pure",
      severity: "error",
      from: { path: "^lib/(rules|messages|ecosystems)/" },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|path|util)$" },
    },
    { name: "only-the-cli-prompts", severity: "error", from: { pathNot: "^lib/cli/" }, to: { path: "consola|citty" } },
  ],
  // The parser does not read JSX. The page has a tsconfig of its own, without Node's types, which keeps it out of the layers.
  options: { parser: "swc", doNotFollow: "node_modules", exclude: "^lib/board/page/" },
};
