# yaml-language-server: $schema=schemas/config.json
version: 1

# Roles: engineer, reviewer, manager, auditor, planner. Each may name its own agent and model.
agents:
  default: { use: __agent__ } # claude | codex | acp | command | plain | human

# Installs what the checks need in a worktree.
setup: __setup__
# Runs all the tests: on base before a run, and on a whole wave.
test: __test__
# Ignored files that a worktree needs.
# copy: [.env]

parallel: 4

# A run stops once one of these is spent. A card parks at card_usd.
budget:
  run_usd: 50
  card_usd: 10
  run_calls: 500
  run_time: 8h
