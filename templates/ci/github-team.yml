# yamllint disable rule:line-length
# One machine for each ready card, and one that stages and verifies their work. It needs `team` in .forge/config.yaml.
# Each start does the cards that are ready then, so put it on a schedule to get through a whole plan.
name: forge team

on:
  workflow_dispatch:
  # schedule:
  #   - cron: "17 0-5 * * *"

permissions:
  contents: write

concurrency: forge-team

env:
  # Where forge comes from: a git URL, or the URL or path of a tarball.
  FORGE_PACKAGE: __package__
  AGENT_PACKAGE: "@anthropic-ai/claude-code"
  GIT_AUTHOR_NAME: forge
  GIT_AUTHOR_EMAIL: forge@users.noreply.github.com
  GIT_COMMITTER_NAME: forge
  GIT_COMMITTER_EMAIL: forge@users.noreply.github.com

jobs:
  next:
    runs-on: ubuntu-latest
    outputs:
      cards: ${{ steps.next.outputs.cards }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE"
      # The budget holds for each worker, so this limit is what bounds the whole.
      - id: next
        run: |
          forge next --json --limit 16 > "$RUNNER_TEMP/next.json"
          echo "cards=$(jq -c '[.cards[].id]' "$RUNNER_TEMP/next.json")" >> "$GITHUB_OUTPUT"

  work:
    needs: next
    if: needs.next.outputs.cards != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        card: ${{ fromJSON(needs.next.outputs.cards) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE" "$AGENT_PACKAGE"
      - name: Install the sandbox
        run: sudo apt-get update && sudo apt-get install --yes bubblewrap && sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      # Exit code 1 is a parked card, which the queue reports. GitHub ends a job after six hours, so forge ends sooner.
      - run: timeout --signal=INT 330m forge work "$CARD" || [ $? -eq 1 ]
        env:
          CARD: ${{ matrix.card }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  collect:
    needs: work
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE" "$AGENT_PACKAGE"
      - name: Install the sandbox
        run: sudo apt-get update && sudo apt-get install --yes bubblewrap && sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      # The branch may have moved while the cards were worked.
      - run: git pull --ff-only && forge collect
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Show the queue
        if: ${{ !cancelled() }}
        run: forge queue --markdown >> "$GITHUB_STEP_SUMMARY"
