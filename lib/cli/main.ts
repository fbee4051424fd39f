// The entry. An agent calls the guard before every tool call, so that path loads nothing that it does not need.
const argv = process.argv.slice(2);
const guards = argv[0] === "guard" && (argv.length === 1 || (argv.length === 3 && argv[1] === "--policy"));

async function run(): Promise<number> {
  if (guards) return (await import("./guard-call.ts")).guardCall(argv[2]);
  if (argv[0] === "acp-bridge") return (await import("../agents/acp-bridge.ts")).bridge();
  if (argv[0] === "listen-inside")
    return (await import("../sandbox/network/listen-inside.ts")).listenInside(argv.slice(1).map(Number));
  if (argv[0] === "wrap-call") return (await import("../agents/wrapper.ts")).wrapCall();
  return (await import("./call.ts")).call(argv);
}

// Agents take only 2 for a denial, so the guard counts as denying until it has said otherwise.
process.exitCode = guards ? 2 : 70;
run().then(
  (code) => {
    process.exitCode = code;
  },
  (error) => console.error(error),
);

export {};
