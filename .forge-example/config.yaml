# The plan that `forge demo` plays. Only `version` is required.
version: 1

agents:
  # A real project says `use: claude` or `use: codex`. This one is a script, so that the demo needs no key.
  default: { use: command, run: node tools/scripted-agent.js, model: scripted-demo }

# Runs on staging's next tip before staging moves.
smoke: node src/index.js
# Runs on base before a run, and on each whole wave. If it fails there, forge finds the card at fault.
test: node --test test/*.test.js

# No card may touch these, whatever it allows itself.
protect: [tools, package.json]

parallel: 3

# An unattended run refuses to start without run_time, and run_usd or run_calls.
budget: { run_usd: 5, card_usd: 1, run_calls: 100, run_time: 10m }

# By default, two cards in a row that park for the same reason stop the run. The demo has two, and goes on.
breaker: { same_failure: 3 }
