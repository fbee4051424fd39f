// Loaded into forge: kills it with SIGKILL right after the journal event that KILL_AFTER counts to, or right after the
// change to the disk or the start of a process that KILL_AT counts to.
const childProcess = require("node:child_process");
const fs = require("node:fs");

function killAfter(limit, functions, counts = () => true) {
  let calls = 0;
  for (const [owner, name] of functions) {
    const real = owner[name];
    owner[name] = (...args) => {
      const result = real(...args);
      if (counts(...args) && ++calls === Number(limit)) process.kill(process.pid, "SIGKILL");
      return result;
    };
  }
}

killAfter(process.env.KILL_AFTER, [[fs, "appendFileSync"]], (file) => String(file).endsWith("journal.jsonl"));
killAfter(process.env.KILL_AT, [
  [fs, "appendFileSync"],
  [fs, "renameSync"],
  [fs, "linkSync"],
  [childProcess, "spawn"],
]);
