// Loaded into forge: kills it with SIGKILL right after the journal event that KILL_AFTER counts to.
const fs = require("node:fs");

const { appendFileSync } = fs;
let events = 0;

fs.appendFileSync = (file, ...rest) => {
  appendFileSync(file, ...rest);
  if (String(file).endsWith("journal.jsonl") && ++events === Number(process.env.KILL_AFTER))
    process.kill(process.pid, "SIGKILL");
};
