version: 1
wave: 3
at: 2027-01-01T02:06:30.953Z
receipts:
  - 97fe7cb44e69065b46bac8d25f22d3053b15e90b
checkpoint:
  command: node tools/build-site.js
  ok: false
  flaky: false
  output: |
    The site cannot be built without: feed, archive
goals: []
