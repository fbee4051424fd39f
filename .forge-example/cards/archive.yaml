title: Group the posts by month
wave: 3
acceptance:
  - A post of 15 March 2024 is filed under 2024-03
allow: [src/archive.js, test/archive.test.js]
verify: node --test test/archive.test.js
