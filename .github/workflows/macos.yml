# Seatbelt can be tried only on a Mac. All other tests run on Linux, through .ci/run.
name: Sandbox on macOS

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  sandbox:
    runs-on: macos-latest
    timeout-minutes: 45
    env:
      # Without this, a sandbox that fails its canary would only have its tests skipped.
      FORGE_NEEDS_SANDBOX: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The tests make their certificates with OpenSSL 3.
      - run: brew install openssl@3 && echo "$(brew --prefix openssl@3)/bin" >> "$GITHUB_PATH"
      - run: npm ci --no-audit --no-fund
      - run: npm run build
      - run: npx vitest run --project main test/sandbox
      # A runner has no login of its own. These start the real programs against a scripted model on loopback.
      - run: npm run test:agents -- agents/sandbox agents/keys
