#!/bin/sh
# Finds forge without npx, which is slow and could fetch another package of that name.
# forge.paths holds what `forge init` saw, for git clients that run hooks with a bare PATH.
run_forge() (
  forge_paths=.git/forge.paths
  [ -f "$forge_paths" ] || forge_paths="$(git rev-parse --git-common-dir)/forge.paths"
  if [ -f "$forge_paths" ]; then . "$forge_paths"; elif [ ! -d .forge ]; then exit 0; fi
  [ ! -f node_modules/forge-harness/bin/forge.cjs ] || forge_bin=node_modules/forge-harness/bin/forge.cjs
  [ -x "${forge_node-}" ] || forge_node=node
  [ -f "${forge_bin-}" ] || { echo "forge cannot be found. Install forge-harness, and run: forge init" >&2; exit 2; }
  exec "$forge_node" "$forge_bin" "$@"
)
