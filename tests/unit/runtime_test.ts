import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import tls from "node:tls";
import { RUNTIME_FLAGS } from "../../src/cli/permissions.ts";
import { controlTlsFlow } from "../../src/runtime/tls_flow.ts";
import { certificate } from "../support/certificates.ts";
import { serve } from "../support/grid.ts";
import { mustRun, ROOT, until } from "../support/process.ts";

const MIB = 1024 * 1024;
const RESPONSE = 64 * MIB;

Deno.test("a paused TLS socket holds its server back, and loses nothing", async () => {
  let [sent, received] = [0, 0];
  using server = await serve(tls.createServer(await certificate("grid"), async (socket) => {
    await once(socket, "data");
    for (; sent < RESPONSE; sent += MIB) await new Promise((done) => socket.write(new Uint8Array(MIB), done));
  }));
  const client = tls.connect({ host: "127.0.0.1", port: server.port, rejectUnauthorized: false });
  using _ = { [Symbol.dispose]: () => client.destroy() };
  await once(client, "secureConnect");
  controlTlsFlow(client);
  client.on("data", (chunk) => received += chunk.length).pause().write("go");

  await until("the server to start sending", () => sent > 0);
  await until("the server to stop sending", async () => {
    const before = sent;
    await delay(500);
    return sent === before;
  });
  // The kernel's buffers take a few MiB.
  assert.ok(sent < RESPONSE / 2, `${sent} bytes were sent to a paused socket`);
  client.resume();
  await until("the whole response", () => received === RESPONSE, 60_000);
});

/** The warnings of a process that may do nothing, after `change` has made its Deno behave like another. */
async function warningsAfter(change, flags = RUNTIME_FLAGS) {
  const input = `
    import http2 from "node:http2";
    import tls from "node:tls";
    ${change};
    await import("${ROOT}src/cli/serve.ts");
    const { runtimeWarnings } = await import("${ROOT}src/runtime/checks.ts");
    console.log(JSON.stringify(runtimeWarnings()));`;
  return JSON.parse(await mustRun([Deno.execPath(), "run", "--ignore-env", ...flags, "-"], { input }));
}

Deno.test("there is a warning for each workaround that does not take hold, and otherwise none", async () => {
  assert.deepEqual(await warningsAfter(""), []);
  const renameHandle = `tls.TLSSocket = class extends tls.TLSSocket {
    constructor() { super(); this._handle._nativeTcpHandle = undefined; }
  }`;
  const cases = [
    [await warningsAfter(renameHandle), /https Grid cannot be paused/],
    [await warningsAfter("Object.freeze(http2)"), /HTTP\/2 sessions are not guarded/],
    [await warningsAfter("", []), /V8 is not saving memory/],
  ];
  for (const [warnings, expected] of cases) {
    assert.equal(warnings.length, 1, warnings.join("\n"));
    assert.match(warnings[0], expected);
  }
});
