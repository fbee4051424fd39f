title: Turn titles into URL slugs
goal: Links to posts should be readable.
wave: 1
# It starts once that card has passed, and from its code.
needs: [words]
acceptance:
  - Accents are folded, so "Crème brûlée" gives "creme-brulee"
allow: [src/slug.js, test/slug.test.js]
verify: node --test test/slug.test.js
