// Calls the built forge again and again in one process, so that looking at every view after every step stays quick.
// Each message is an argument list, and each reply is what that call printed.
const entry = require.resolve("../../dist/forge.cjs");

let stdout = "";
process.stdout.write = (text, done) => {
  stdout += text;
  done?.();
  return true;
};
process.exit = (status) => process.send({ status, stdout });
process.stdout.setMaxListeners(0);
process.stderr.setMaxListeners(0);

process.on("message", (argv) => {
  stdout = "";
  process.argv = [process.execPath, entry, ...argv];
  delete require.cache[entry];
  require(entry);
});
