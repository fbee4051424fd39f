import type { Ecosystem, Folder, Way } from "./ecosystem.ts";
import { ciSteps, command, inSomeJobs, optionValue, sharedOptions, shellQuote } from "./shared.ts";

const RUNS_TESTS = /(?<![\w.-])(go( -C \S+)? test|gotestsum|ginkgo)(?= |$)/;

/** The build tags that every run of CI has. Those of only some runs are usually for tests that need a service. */
function tagsOf(folder: Folder): { always?: string; sometimes: string[] } {
  const all = [...new Set(ciSteps(folder, RUNS_TESTS).map((step) => optionValue(step, "-tags")))];
  return all.length === 1 ? { always: all[0], sometimes: [] } : { sometimes: all.filter((tags) => tags !== undefined) };
}

function ways(folder: Folder): Way[] {
  const { always, sometimes } = tagsOf(folder);
  const test = command(
    "go test",
    sharedOptions(ciSteps(folder, RUNS_TESTS), ["-short", "-skip=", "-p="]),
    always && `-tags ${shellQuote(always)}`,
  );
  const leftOut = sometimes.map((tags) => inSomeJobs(`go test -tags ${shellQuote(tags)}`));
  if (folder.has("go.work")) {
    const used =
      folder.text("go.work").match(/(?<=^\s*(use\s+\(?\s*)?"?)\w*\.?\/?[\w./-]+(?="?\s*\)?\s*(\/\/.*)?$)/gm) ?? [];
    const covers = used.map((path) => `${path.replace(/^\.\/|\/$/g, "")}/go.mod`);
    return [{ test: `${test} $(go list -m -f '{{.Path}}/...')`, inCi: RUNS_TESTS, covers, leftOut }];
  }
  if (!folder.has("go.mod")) return [];
  // A module with no test is still compiled, and vetted.
  const isTested = folder.matching([folder.path === "" ? "**/*.go" : "**/*_test.go"]).length > 0;
  const downloads = folder.has("go.sum") && !folder.has("vendor/modules.txt");
  return [
    {
      setup: downloads ? "go mod download" : undefined,
      test: isTested ? `${test} ./...` : undefined,
      inCi: RUNS_TESTS,
      leftOut,
    },
  ];
}

export const go: Ecosystem = {
  name: "Go",
  manifests: { "go.mod": ["go.sum"], "go.work": [] },
  ways,
  runsTests: RUNS_TESTS,
  watches: /\bgotestsum .*--watch\b|\bginkgo watch\b/,
  installSettings: /(^|\/)go\.work$/,
  dependencies: /^vendor$/,

  testFiles: ["**/testdata/**"],
  silencesOthers: /\bfunc TestMain\(/,
  errorLine: /^\s*--- FAIL|^\S+\.go:\d+:\d+: /,

  tools: { go: "Install Go: https://go.dev/doc/install" },
  toolVariables: /^(GOROOT|GOENV_ROOT)$/,
  outputVariables: /^GOBIN$/,

  hosts: ["proxy.golang.org", "sum.golang.org"],
  // The module proxy sends the download of a large module there.
  sharedHosts: { file: "go.mod", hosts: ["storage.googleapis.com"] },
  caches: ["go/pkg", ".cache/go-build"],
  macCaches: ["Library/Caches/go-build"],
  settings: [{ name: ".config/go/env", variables: ["GOENV"] }, { name: "Library/Application Support/go/env" }],
  otherSettings: [],
  variables: /^GO(PROXY|AUTH|SUMDB)$/,
  movesTheHome: /^GO(PATH|MODCACHE|CACHE|TMPDIR)$/,
};
