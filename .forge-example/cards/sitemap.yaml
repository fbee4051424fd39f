title: List every post in a sitemap
wave: 3
needs: [post-url]
acceptance:
  - Each post's full address is on a line of its own
allow: [src/sitemap.js, test/sitemap.test.js]
verify: node --test test/sitemap.test.js
