# The file's name is the card's id. These four keys are required; `wave` is filled in by the next run if it is missing.
title: Split text into words
acceptance:
  - Punctuation is dropped, so "Hello, world!" gives two words
allow: [src/words.js, test/words.test.js]
verify: node --test test/words.test.js # a single value stands for a list of one
wave: 1
