// The relay for an API key. The agent has a placeholder and this address, and the key is added out here, on the
// model's paths only. So nothing inside can send the key elsewhere, or use it to manage the person's account.

import type { IncomingHttpHeaders, IncomingMessage, Server, ServerResponse } from "node:http";
import { createServer } from "node:http";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import type { ConnectionOptions } from "node:tls";
import { peekFile } from "../../os/files.ts";
import { messageOf } from "../../rules/refusal.ts";
import { basicLogin, destinationOf, forward, HEADER_BYTES, passable, passBack } from "../../sandbox/network/outward.ts";
import { personsProxy } from "../../sandbox/network/persons-proxy.ts";
import { keychainCertificates } from "./keychain.ts";
import type { Key, Relay } from "./login.ts";

const CERTIFICATE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CODEX_CA_CERTIFICATE"];
const SYSTEM_CERTIFICATES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

const fileAt = (path: string | undefined) => (path ? peekFile(path) : undefined);

/** The relay trusts what either program would, and shows the client certificate that Claude Code would. */
async function readTls(): Promise<ConnectionOptions> {
  const { createSecureContext, rootCertificates } = await import("node:tls");
  const { CLAUDE_CODE_CLIENT_CERT, CLAUDE_CODE_CLIENT_KEY, CLAUDE_CODE_CLIENT_KEY_PASSPHRASE } = process.env;
  const files = [...CERTIFICATE_VARIABLES.map((name) => process.env[name]), ...SYSTEM_CERTIFICATES];
  const secureContext = createSecureContext({
    ca: [...rootCertificates, ...[...new Set(files)].flatMap((path) => fileAt(path) ?? []), ...keychainCertificates()],
    cert: fileAt(CLAUDE_CODE_CLIENT_CERT),
    key: fileAt(CLAUDE_CODE_CLIENT_KEY),
    passphrase: CLAUDE_CODE_CLIENT_KEY_PASSPHRASE,
  });
  return { secureContext };
}

/** Nothing if the request has no placeholder, as when some other program on the machine has found this port. */
function withKeys(headers: IncomingHttpHeaders, keys: readonly Key[]): IncomingHttpHeaders | undefined {
  const swapped = keys.flatMap(({ placeholder, value, headers: names }) =>
    names
      .filter((name) => headers[name]?.includes(placeholder))
      .map((name) => [name, String(headers[name]).replace(placeholder, value)]),
  );
  // An answer that is not compressed can be searched for the key.
  return swapped.length > 0 ? { ...headers, ...Object.fromEntries(swapped), "accept-encoding": "identity" } : undefined;
}

/** A shorter value would be found in ordinary words. */
const SHORTEST_KEY = 8;

/** A provider's error may repeat the key that it has turned down. */
async function passErrorBack(answer: IncomingMessage, response: ServerResponse, keys: readonly Key[]): Promise<void> {
  const values = keys.map(({ value }) => value()).filter(({ length }) => length >= SHORTEST_KEY);
  const hidden = (said: string) => values.reduce((rest, value) => rest.replaceAll(value, "[the key]"), said);
  const { "content-length": _, ...headers } = passable(answer.headers);
  const body = hidden(await text(answer));
  response.writeHead(answer.statusCode ?? 502, JSON.parse(hidden(JSON.stringify(headers)))).end(body);
}

function fail(response: ServerResponse, status: number, message: string): void {
  const error = { type: "error", error: { type: "api_error", message } };
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(error));
}

/** The server listens nowhere. It is handed its connections. */
export function relayServer({ base, paths, keys }: Relay): Server {
  let prefix = new URL(base).pathname.replace(/\/$/, "");
  let tls: Promise<ConnectionOptions> | undefined;

  async function pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://relay");
    const headers = withKeys(request.headers, keys);
    const isForTheModel = paths.test(`${request.method} ${pathname}`) && !decodeURIComponent(pathname).includes("..");
    if (!headers || !isForTheModel)
      return fail(response, 404, "forge's relay passes only an agent's calls of its model.");
    const url = new URL(base);
    url.pathname = prefix + pathname;
    for (const [name, value] of searchParams) url.searchParams.append(name, value);
    if (url.username) headers.authorization ??= basicLogin(url);
    const isSecure = url.protocol === "https:";
    if (isSecure) tls ??= readTls();
    const way = { ...destinationOf(url), via: personsProxy(destinationOf(url), isSecure) };
    const answer = await forward(request, response, {
      url,
      path: url.pathname + url.search,
      way,
      headers,
      tls: await tls,
    });
    const moved = new URL(answer.headers.location ?? "", url);
    // A gateway may have moved within its host. The agent then asks the relay again, and no other host gets the key.
    if (answer.headers.location && moved.origin === url.origin && moved.pathname.endsWith(pathname)) {
      prefix = moved.pathname.slice(0, -pathname.length);
      answer.headers.location = request.url;
    }
    return (answer.statusCode ?? 0) >= 300 ? passErrorBack(answer, response, keys) : passBack(answer, response);
  }

  const server = createServer({ requestTimeout: 0, maxHeaderSize: HEADER_BYTES }, (request, response) =>
    pass(request, response).catch((error) =>
      fail(response, 502, `forge's relay cannot reach the provider: ${messageOf(error)}`),
    ),
  );
  server.keepAliveTimeout = 0;
  // Codex tries a WebSocket first, and after this answer goes on without one.
  return server.on("upgrade", (_, socket: Duplex) =>
    socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"),
  );
}
