title: Cut an excerpt from a post
wave: 2
acceptance:
  - A long text is cut between words, and ends in an ellipsis
must_not_break:
  - What src/index.js exports already
allow: [src/excerpt.js, src/index.js, test/excerpt.test.js]
verify: node --test test/excerpt.test.js
