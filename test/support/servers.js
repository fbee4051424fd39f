// Servers on loopback that stand in for the world outside. Nothing here connects to any other address.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** Listens until the test is over, and returns the port. */
export async function listening(server, address = "127.0.0.1") {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, address), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** A certificate for these names, from an authority of the test's own. */
function certificateFor(folder, names) {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split(" ");
  const openssl = (...args) => execFileSync("openssl", [...request, ...args], { cwd: folder, stdio: "pipe" });
  openssl("-subj", "/CN=A test authority", "-keyout", "authority.key", "-out", "authority.pem");
  openssl(
    ...["-subj", "/CN=A test server", "-keyout", "server.key", "-out", "server.pem"],
    ...["-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=${names.map((name) => `DNS:${name}`)}`],
  );
  return { key: readFileSync(join(folder, "server.key")), cert: readFileSync(join(folder, "server.pem")) };
}

/**
 * A person's own proxy, which answers for every host itself, over TLS for `names`. It sets the project's proxy and
 * certificate variables, and returns each host that it is asked for, with the proxy's login.
 */
export async function personsProxy(project, names, answer) {
  const asked = [];
  const secure = createTlsServer(certificateFor(project.folder, names), answer);
  secure.on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));
  const note = ({ headers }, url) => asked.push({ host: new URL(url).hostname, login: headers["proxy-authorization"] });
  const proxy = createServer((request, response) => {
    note(request, request.url);
    answer(request, response);
  });
  proxy.on("connect", (request, socket) => {
    note(request, `https://${request.url}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    (request.url.endsWith(":80") ? createServer(answer) : secure).emit("connection", socket);
  });
  const url = `http://127.0.0.1:${await listening(proxy)}`;
  const authority = join(project.folder, "authority.pem");
  Object.assign(project.env, {
    HTTPS_PROXY: url,
    http_proxy: url,
    NO_PROXY: "127.0.0.1,localhost",
    NODE_EXTRA_CA_CERTS: authority,
    SSL_CERT_FILE: authority,
    CURL_CA_BUNDLE: authority,
  });
  return asked;
}
