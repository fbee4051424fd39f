import type { Ecosystem, Folder, Step, Way } from "./ecosystem.ts";
import { ciSteps, command, inSomeJobs, optionValue, sharedOptions, shellQuote, withOldSections } from "./shared.ts";

const RUNS_TESTS = /\bcargo( \+\S+)?( hack)? (test|nextest run|llvm-cov|tarpaulin)(?= |$)/;

function featuresOf(step: Step): string {
  const named = optionValue(step, "--features");
  if (step.words.includes("--all-features")) return "--all-features";
  return command(
    step.words.includes("--no-default-features") && "--no-default-features",
    named && `--features ${shellQuote(named)}`,
  );
}

function ways(folder: Folder): Way[] {
  if (!folder.has("Cargo.toml")) return [];
  const { workspace } = folder.data<{ workspace: { exclude?: string[] } }>("Cargo.toml");
  const test = command(
    "cargo test",
    workspace && "--workspace",
    sharedOptions(ciSteps(folder, RUNS_TESTS), workspace ? ["--exclude="] : []),
  );
  // Features that only some jobs of CI have may need a nightly compiler, or a library of the system.
  const features = [...new Set(ciSteps(folder, RUNS_TESTS).map(featuresOf))];
  const taken = features.includes("") ? undefined : features[0];
  const others = features.filter((one) => one !== "" && one !== taken && taken !== "--all-features");
  const hasUnknownFeatures = ciSteps(folder, RUNS_TESTS).some(({ text }) =>
    /--feature-powerset|--each-feature|--features[ =]\S*\$/.test(text),
  );
  if (hasUnknownFeatures && taken !== "--all-features") others.push("--all-features");
  // A crate below a workspace is one of its members, unless it is excluded, or a workspace itself.
  const isMember = (path: string) =>
    !workspace?.exclude?.some((excluded) => path.startsWith(`${excluded.replace(/^\.\/|\/$/g, "")}/`)) &&
    !folder.data<{ workspace: object }>(path).workspace;
  return [
    {
      setup: folder.has("Cargo.lock") ? "cargo fetch" : undefined,
      test: command(test, taken),
      inCi: RUNS_TESTS,
      covers: workspace ? folder.matching(["*/**/Cargo.toml"]).filter(isMember) : [],
      leftOut: others.map((one) => inSomeJobs(`${test} ${one}`)),
    },
  ];
}

export const rust: Ecosystem = {
  name: "Rust",
  manifests: { "Cargo.toml": ["Cargo.lock"] },
  ways,
  runsTests: RUNS_TESTS,
  watches: /\bcargo watch\b|^bacon\b/,

  runnerSettings: ["nextest.toml"],
  withOldTestSettings: { "Cargo.toml": (before, now) => withOldSections(/^\[+test\]/, before, now) },
  errorLine: /\berror\[\w+\]:|\bpanicked at/,

  tools: { cargo: "Install Rust: https://rustup.rs" },
  complaints: [
    {
      says: /rustup could not choose a version|toolchain '\S+' is not installed|could not create temp file \S*rustup/,
      problem: "The project's Rust toolchain is not installed, and a command in the sandbox may not install one.",
      cure: "In your checkout: rustup toolchain install",
    },
  ],
  publishing: ["cargo publish"],
  toolVariables: /^RUSTUP_HOME$/,
  homeTools: [".rustup"],
  privateFolders: [".cargo", "cargo"],

  hosts: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  caches: [".cargo/registry", ".cargo/git"],
  settings: [
    { name: ".cargo/config.toml", folderVariable: "CARGO_HOME" },
    { name: ".cargo/config", folderVariable: "CARGO_HOME" },
    { name: ".cargo/credentials.toml", folderVariable: "CARGO_HOME", onlyCredentials: true },
  ],
  otherSettings: [".cargo/config.toml"],
  variables: /^CARGO(_|$)/,
  movesTheHome: /^CARGO_HOME$/,
};
