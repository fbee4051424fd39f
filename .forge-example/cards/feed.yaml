title: Publish a feed of the posts
wave: 3
needs: [post-url]
acceptance:
  - Each item has the post's address and the day on which it was published
allow: [src/feed.js, test/feed.test.js]
verify: node --test test/feed.test.js
notes: Free text, for people and agents. Changing it does not void a receipt.
