version: 1
run: 20270101-020615-9f87
mode: autonomy
started: 2027-01-01T02:06:15.881Z
ended: 2027-01-01T02:06:23.245Z
stop:
  kind: checkpoint-failed
  reason: "The checkpoint of wave 3 failed: node tools/build-site.js"
ended_by_person: false
prompts: 0
cost_usd: 0
calls: 37
unpriced_calls: 0
seconds: 7
cards:
  - id: words
    state: staged
    note: It is in forge/wave-1.
    usd: 0
  - id: slugify
    state: staged
    note: It is in forge/wave-1.
    usd: 0
  - id: reading-time
    state: staged
    note: It is in forge/wave-1.
    usd: 0
  - id: excerpt
    state: staged
    note: It is in forge/wave-2.
    usd: 0
  - id: post-url
    state: staged
    note: It is in forge/wave-2.
    usd: 0
  - id: tags
    state: staged
    note: It is in forge/wave-2.
    usd: 0
  - id: archive
    state: parked
    note: The finding "time-zone" came back in 3 rounds.
    usd: 0
  - id: feed
    state: parked
    note: The finding "time-zone" came back in 3 rounds.
    usd: 0
  - id: sitemap
    state: staged
    note: It is in forge/wave-3.
    usd: 0
timeline:
  - card: words
    role: engineer
    from: 2027-01-01T02:06:15.911Z
    to: 2027-01-01T02:06:15.979Z
  - card: words
    role: reviewer
    from: 2027-01-01T02:06:16.161Z
    to: 2027-01-01T02:06:16.230Z
  - card: words
    role: manager
    from: 2027-01-01T02:06:16.236Z
    to: 2027-01-01T02:06:16.303Z
  - card: slugify
    role: engineer
    from: 2027-01-01T02:06:16.490Z
    to: 2027-01-01T02:06:16.555Z
  - card: reading-time
    role: engineer
    from: 2027-01-01T02:06:16.494Z
    to: 2027-01-01T02:06:16.560Z
  - card: reading-time
    role: reviewer
    from: 2027-01-01T02:06:16.756Z
    to: 2027-01-01T02:06:16.828Z
  - card: reading-time
    role: manager
    from: 2027-01-01T02:06:16.832Z
    to: 2027-01-01T02:06:16.897Z
  - card: slugify
    role: engineer
    from: 2027-01-01T02:06:16.918Z
    to: 2027-01-01T02:06:17.015Z
  - card: slugify
    role: reviewer
    from: 2027-01-01T02:06:17.201Z
    to: 2027-01-01T02:06:17.271Z
  - card: slugify
    role: manager
    from: 2027-01-01T02:06:17.275Z
    to: 2027-01-01T02:06:17.343Z
  - card: tags
    role: engineer
    from: 2027-01-01T02:06:18.793Z
    to: 2027-01-01T02:06:18.865Z
  - card: post-url
    role: engineer
    from: 2027-01-01T02:06:18.788Z
    to: 2027-01-01T02:06:18.870Z
  - card: tags
    role: reviewer
    from: 2027-01-01T02:06:19.070Z
    to: 2027-01-01T02:06:19.137Z
  - card: post-url
    role: reviewer
    from: 2027-01-01T02:06:19.075Z
    to: 2027-01-01T02:06:19.146Z
  - card: tags
    role: manager
    from: 2027-01-01T02:06:19.141Z
    to: 2027-01-01T02:06:19.207Z
  - card: post-url
    role: manager
    from: 2027-01-01T02:06:19.150Z
    to: 2027-01-01T02:06:19.223Z
  - card: excerpt
    role: engineer
    from: 2027-01-01T02:06:19.625Z
    to: 2027-01-01T02:06:19.692Z
  - card: excerpt
    role: reviewer
    from: 2027-01-01T02:06:19.875Z
    to: 2027-01-01T02:06:19.945Z
  - card: excerpt
    role: manager
    from: 2027-01-01T02:06:19.950Z
    to: 2027-01-01T02:06:20.015Z
  - card: wave-2
    role: auditor
    from: 2027-01-01T02:06:20.331Z
    to: 2027-01-01T02:06:20.398Z
  - card: archive
    role: engineer
    from: 2027-01-01T02:06:21.585Z
    to: 2027-01-01T02:06:21.648Z
  - card: feed
    role: engineer
    from: 2027-01-01T02:06:21.594Z
    to: 2027-01-01T02:06:21.685Z
  - card: sitemap
    role: engineer
    from: 2027-01-01T02:06:21.600Z
    to: 2027-01-01T02:06:21.727Z
  - card: archive
    role: reviewer
    from: 2027-01-01T02:06:21.971Z
    to: 2027-01-01T02:06:22.042Z
  - card: feed
    role: reviewer
    from: 2027-01-01T02:06:21.979Z
    to: 2027-01-01T02:06:22.099Z
  - card: sitemap
    role: reviewer
    from: 2027-01-01T02:06:22.076Z
    to: 2027-01-01T02:06:22.160Z
  - card: archive
    role: engineer
    from: 2027-01-01T02:06:22.070Z
    to: 2027-01-01T02:06:22.176Z
  - card: feed
    role: engineer
    from: 2027-01-01T02:06:22.120Z
    to: 2027-01-01T02:06:22.220Z
  - card: sitemap
    role: manager
    from: 2027-01-01T02:06:22.167Z
    to: 2027-01-01T02:06:22.252Z
  - card: feed
    role: reviewer
    from: 2027-01-01T02:06:22.472Z
    to: 2027-01-01T02:06:22.547Z
  - card: archive
    role: reviewer
    from: 2027-01-01T02:06:22.476Z
    to: 2027-01-01T02:06:22.548Z
  - card: archive
    role: engineer
    from: 2027-01-01T02:06:22.564Z
    to: 2027-01-01T02:06:22.627Z
  - card: feed
    role: engineer
    from: 2027-01-01T02:06:22.561Z
    to: 2027-01-01T02:06:22.631Z
  - card: archive
    role: reviewer
    from: 2027-01-01T02:06:22.809Z
    to: 2027-01-01T02:06:22.874Z
  - card: feed
    role: reviewer
    from: 2027-01-01T02:06:22.813Z
    to: 2027-01-01T02:06:22.879Z
  - card: archive
    role: manager
    from: 2027-01-01T02:06:22.878Z
    to: 2027-01-01T02:06:22.945Z
  - card: feed
    role: manager
    from: 2027-01-01T02:06:22.883Z
    to: 2027-01-01T02:06:22.949Z
refusals:
  - checks
  - review
warnings: []
suggestions:
  - "A rule for the project, from archive: Say which time zone dates are in."
  - "A rule for the project, from feed: Say which time zone dates are in."
