# Standing answers, by topic. Every agent is given them, and one that matches a parked question makes its card ready again.
dependencies: Use only what Node itself provides.
