title: Count the posts under each tag
wave: 2
acceptance:
  - Tags that differ only in case are one tag
allow: ["{src,test}/tags*.js"] # a glob that starts with { or * needs quotes
verify: node --test test/tags.test.js
