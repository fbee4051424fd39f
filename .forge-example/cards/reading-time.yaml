title: Estimate a post's reading time
wave: 1
needs: [words]
priority: 3 # 0 starts first; the default is 2
acceptance:
  - 201 words take two minutes, and an empty post takes one
allow: [src/reading-time.js, test/reading-time.test.js]
verify: node --test test/reading-time.test.js
