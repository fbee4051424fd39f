title: The site
# It must pass before any later wave starts. For a person's judgment, write `manual: <what to check>` instead.
checkpoint:
  run: node tools/build-site.js
