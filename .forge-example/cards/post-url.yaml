title: Give each post an address
wave: 2
needs: [slugify]
acceptance:
  - The post "Hello, world!" is at /posts/hello-world
# The reviewer counts a break of these as serious.
must_not_break:
  - What src/index.js exports already
# excerpt may change src/index.js too, so the two never run at the same time.
allow: [src/url.js, src/index.js, test/url.test.js]
verify: node --test test/url.test.js
