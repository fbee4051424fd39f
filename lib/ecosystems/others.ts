import type { Ecosystem } from "./ecosystem.ts";

/** Languages that forge can do little more than recognise, so that `init` says what it has left out. */
export const others: Ecosystem = {
  name: "another language",
  manifests: {
    "mix.exs": ["mix.lock"],
    "{Package.swift,pubspec.yaml,build.sbt,build.zig,deno.json,stack.yaml,dune-project,MODULE.bazel,project.clj}": [],
  },
  dependencies: /^(deps|Pods)$/,

  testFiles: ["**/*{Test,Tests,Spec}.swift"],

  interpreters: /^perl$/,
  outputVariables: /^MIX_DEPS_PATH$/,
};
