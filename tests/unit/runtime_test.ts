import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import tls from "node:tls";
import { controlTlsFlow } from "../../src/runtime/tls_flow.ts";
import { certificate } from "../support/certificates.ts";
import { serve } from "../support/grid.ts";
import { until } from "../support/process.ts";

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
