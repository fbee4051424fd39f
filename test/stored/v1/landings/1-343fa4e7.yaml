version: 1
wave: 1
at: 2027-01-01T02:06:23.706Z
signed_by: Demo <demo@example.com>
tree: 6f0034743a1e8f5128350b99c2218106e465adda
receipts:
  - card: reading-time
    receipt: 8a970adb2485feb3530abf2b14a58ff81847eeb1
    fingerprint: 68112292a436249a
  - card: slugify
    receipt: a5fe85bca903032c04e1ab3412a226dfbac191fe
    fingerprint: 8071c4b4bed391c7
  - card: words
    receipt: 7ca5032b80771d06814b94a275c9bad014579ab0
    fingerprint: 21739869acaaae74
accepted: []
