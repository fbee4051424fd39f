# yamllint disable rule:line-length
# Make "verify" a required check. It is the pre-push hook again, where --no-verify cannot skip it.
name: forge

on:
  pull_request:
  merge_group:

permissions:
  contents: read

env:
  # Where forge comes from: a git URL, or the URL or path of a tarball.
  FORGE_PACKAGE: __package__

jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      RANGE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}..HEAD
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Install here whatever else your setup and test commands need.
      - run: npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE"
      # This machine is thrown away after the job, and no agent runs on it.
      - run: git config forge.sandbox off
      - name: Show the queue
        run: forge queue --markdown --range "$RANGE" >> "$GITHUB_STEP_SUMMARY"
      - name: Verify the waves
        run: forge verify --range "$RANGE"
