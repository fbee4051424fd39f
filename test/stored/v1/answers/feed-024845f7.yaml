version: 1
to: feed
answer: unblock
follows:
  - feed-c86c59a8
why: UTC, please.
option: A
by: Demo <demo@example.com>
at: 2027-01-01T02:06:29.059Z
