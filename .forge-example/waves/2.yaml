title: Posts
# When the wave ends, an auditor checks these on all of its cards together.
goals:
  - A post's address and excerpt can be had from src/index.js
