version: 1
card: feed
follows:
  - feed-c86c59a8
  - feed-024845f7
  - cea602842835da9db4c6ff9dc93eb9827b444943
at: 2027-01-01T02:06:30.141Z
run: 20270101-020629-bb5d
attempt: 2
fingerprint: e0449fa1e14ece59
lessons:
  - 'Attempt 1 failed (recurring-finding): The finding "time-zone" came back in 3 rounds.'
  - "A person's reply: UTC, please."
  - "A person's reply: Use UTC for every date."
  - "Attempt 2 failed (integration): On staging, test ! -f src/feed.js fails:"
rounds:
  - attempt: 1
    round: 1
    outcome: review
    reviewed: true
    detail: "serious (time-zone): toLocaleDateString() depends on the server's time zone."
    findings:
      - severity: serious
        family: time-zone
        text: toLocaleDateString() depends on the server's time zone.
  - attempt: 1
    round: 2
    outcome: review
    reviewed: true
    detail: "serious (time-zone): getDate() depends on the server's time zone."
    findings:
      - severity: serious
        family: time-zone
        text: getDate() depends on the server's time zone.
  - attempt: 1
    round: 3
    outcome: review
    reviewed: true
    detail: "serious (time-zone): getFullYear() depends on the server's time zone."
    findings:
      - severity: serious
        family: time-zone
        text: getFullYear() depends on the server's time zone.
  - attempt: 2
    round: 1
    outcome: passed
    reviewed: true
    detail: The commands and both verifiers passed.
    findings: []
tally:
  usd: 0
  calls: 10
  unpriced_calls: 0
  seconds: 1.9
  flaky: 0
  recoveries: 0
  extra_rounds: 0
cause: integration
reason: "On staging, test ! -f src/feed.js fails:"
