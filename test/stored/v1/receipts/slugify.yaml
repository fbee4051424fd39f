version: 1
card: slugify
follows: []
at: 2027-01-01T02:06:17.345Z
run: 20270101-020615-9f87
attempt: 1
fingerprint: 8071c4b4bed391c7
lessons: []
rounds:
  - attempt: 1
    round: 1
    outcome: checks
    reviewed: false
    detail: |
      node --test test/slug.test.js failed:
      TAP version 13
      # Subtest: Turn titles into URL slugs
      not ok 1 - Turn titles into URL slugs
        ---
        duration_ms: 2.407993
        location: './test/slug.test.js:5:1'
        failureType: 'testCodeFailure'
        error: |-
          Expected values to be strictly deep-equal:
          + actual - expected
          
          + 'crème-brûlée'
          - 'creme-brulee'
               ^
        code: 'ERR_ASSERTION'
        name: 'AssertionError'
        expected: 'creme-brulee'
        actual: 'crème-brûlée'
        operator: 'deepStrictEqual'
        stack: |-
          TestContext.<anonymous> (file://./test/slug.test.js:6:10)
          Test.runInAsyncScope (node:async_hooks:206:9)
          Test.run (node:internal/test_runner/test:796:25)
          Test.processPendingSubtests (node:internal/test_runner/test:526:18)
          node:internal/test_runner/harness:255:12
          node:internal/process/task_queues:140:7
          AsyncResource.runInAsyncScope (node:async_hooks:206:9)
          AsyncResource.runMicrotask (node:internal/process/task_queues:137:8)
        ...
      1..1
      # tests 1
      # suites 0
      # pass 0
      # fail 1
      # cancelled 0
      # skipped 0
      # todo 0
      # duration_ms 94.435513
    findings: []
  - attempt: 1
    round: 2
    outcome: passed
    reviewed: true
    detail: The commands and both verifiers passed.
    findings: []
tally:
  usd: 0
  calls: 4
  unpriced_calls: 0
  seconds: 0.8
  flaky: 0
  recoveries: 0
  extra_rounds: 0
title: Turn titles into URL slugs
wave: 1
kind: change
allow:
  - src/slug.js
  - test/slug.test.js
forbid: []
verify:
  - node --test test/slug.test.js
parent: 9c10b219cd3f97edfd1b2fc02dc5266aa956bac8
built_on:
  - 7ca5032b80771d06814b94a275c9bad014579ab0
files:
  - src/slug.js
  - test/slug.test.js
change: 3071c63bbca34b55
by:
  engineer: command scripted-demo
  reviewer: command scripted-demo
  manager: command scripted-demo
retried: false
checks:
  - command: node --test test/slug.test.js
    ok: true
    flaky: false
    output: |
      TAP version 13
      # Subtest: Turn titles into URL slugs
      ok 1 - Turn titles into URL slugs
        ---
        duration_ms: 2.856983
        ...
      1..1
      # tests 1
      # suites 0
      # pass 1
      # fail 0
      # cancelled 0
      # skipped 0
      # todo 0
      # duration_ms 85.516653
criteria:
  - id: AC1
    met: true
    evidence:
      - kind: file
        ref: src/slug.js:3
        quote: export const slugify = (title) => words(title.normalize("NFD").replace(/\p{M}/gu, "")).join("-").toLowerCase();
decision:
  id: slugify-2e7ecdc6
  reason: It does what the card asks.
