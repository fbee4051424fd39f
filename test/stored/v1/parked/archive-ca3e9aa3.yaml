version: 1
card: archive
follows: []
at: 2027-01-01T02:06:22.984Z
run: 20270101-020615-9f87
attempt: 1
fingerprint: 48fbb35e2b5d4cff
lessons:
  - 'Attempt 1 failed (recurring-finding): The finding "time-zone" came back in 3 rounds.'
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
    detail: "serious (time-zone): getMonth() depends on the server's time zone."
    findings:
      - severity: serious
        family: time-zone
        text: getMonth() depends on the server's time zone.
  - attempt: 1
    round: 3
    outcome: review
    reviewed: true
    detail: "serious (time-zone): getFullYear() depends on the server's time zone."
    findings:
      - severity: serious
        family: time-zone
        text: getFullYear() depends on the server's time zone.
tally:
  usd: 0
  calls: 7
  unpriced_calls: 0
  seconds: 1.4
  flaky: 0
  recoveries: 0
  extra_rounds: 0
station: decompose
cause: recurring-finding
reason: The finding "time-zone" came back in 3 rounds.
route: forge answer archive unblock --option A
options:
  - id: A
    answer: unblock
    text: Use UTC for every date.
  - id: B
    answer: abandon
    text: Ship the site without it.
recommended: A
needs: []
wave: 3
work: d47c3a507dc89b6474b9f9840dd5b95a96283f19
