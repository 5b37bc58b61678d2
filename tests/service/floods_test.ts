// The guards of both ports, each on its own. tests/bench/floods.ts measures the memory that they save.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { gzipSync } from "node:zlib";
import { status } from "@grpc/grpc-js";
import { KIB } from "../../src/base/limits.ts";
import { listen } from "../../src/net/listen.ts";
import { plain, serveRoutes } from "../../src/telemetry/http.ts";
import { certificate, clientSecurity } from "../support/certificates.ts";
import { calls, header, message, METHODS, prefixed } from "../support/frames.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { tempDir, until } from "../support/process.ts";
import { connect, POISON, runScaler } from "../support/scaler.ts";

const poll = (scalerMetadata, metricName = "m") =>
  message("GetMetrics", { scaledObjectRef: { scalerMetadata }, metricName });

/** Sends these pieces on a new connection, and collects what comes back. */
function send(address, pieces) {
  const socket = net.connect(Number(address.split(":")[1]), "127.0.0.1").on("error", () => {});
  for (const piece of pieces) socket.write(piece);
  socket.heard = "";
  socket[Symbol.dispose] = () => socket.destroy();
  return socket.on("data", (bytes) => socket.heard += bytes.toString("latin1"));
}

/** Makes `count` calls as a client that obeys flow control, and gives its session. */
function openCalls(origin, method, body, count, { end, headers, ...options } = {}) {
  const session = http2.connect(origin, { maxSessionMemory: 1000, ...options }).on("error", () => {});
  const start = {
    ":method": "POST",
    ":path": METHODS[method].path,
    "content-type": "application/grpc",
    ...headers,
  };
  session.calls = Array.from({ length: count }, () => {
    const call = session.request(start).on("error", () => {}).resume();
    call[end === false ? "write" : "end"](body);
    return call;
  });
  session[Symbol.dispose] = () => session.destroy();
  return session;
}

/** A Grid that answers once `open` has been called. */
async function gatedGrid() {
  const { promise, resolve } = Promise.withResolvers();
  const grid = await fakeGrid((response) => promise.then(() => response.end(queueOf(2))));
  return Object.assign(grid, { open: resolve });
}

for (const scheme of ["http", "https"]) {
  Deno.test(`${scheme}: a peer that makes the scaler hold too much is closed, and KEDA's calls go on`, async (t) => {
    using dir = tempDir();
    using grid = await gatedGrid();
    const pair = scheme === "https" ? await certificate("scaler") : undefined;
    const tls = pair &&
      { TLS_CERT_FILE: dir.write("cert", pair.cert), TLS_KEY_FILE: dir.write("key", pair.key) };
    await using scaler = await runScaler({ ...POISON, ...tls }, {
      security: pair && clientSecurity(pair),
    });
    const polls = Promise.all(Array.from({ length: 138 }, (_, i) => scaler.poll(grid.chrome, `${i}`)));
    await until("the query", () => grid.requests.length > 0);
    const open = (method, body, count, options) =>
      openCalls(`${scheme}://${scaler.address}`, method, body, count, { ca: pair?.cert, ...options });
    const floods = {
      "half-sent calls":
        () => [open("GetMetrics", poll({ x: "x".repeat(200 * KIB) }).subarray(0, -1), 60, { end: false })],
      "unread answers": () => [
        open(
          "GetMetricSpec",
          message("GetMetricSpec", { scalerMetadata: { browserName: "x".repeat(200 * KIB) } }),
          60,
          {
            settings: { initialWindowSize: 0 },
          },
        ),
      ],
      "watchers": () => Array.from({ length: 4 }, () => open("Watch", message("Watch", {}), 250)),
    };
    for (const [name, flood] of Object.entries(floods)) {
      await t.step(name, async () => {
        using stack = new DisposableStack();
        const sessions = flood().map((session) => stack.use(session));
        await until("a connection to be closed", () => sessions.some(({ destroyed }) => destroyed), 60_000);
        assert.equal(await scaler.health(), "SERVING");
      });
    }
    grid.open();
    assert.deepEqual((await polls).map(({ metric }) => metric), Array(138).fill(2));
    assert.deepEqual(scaler.logs("uncaught error"), []);
    assert.equal(scaler.logs("closing connections that overload a port")[0].port, "gRPC");
  });
}

Deno.test("a connection whose triggers fill the budget waits, and is not closed", async () => {
  using grid = await fakeGrid((response) => setTimeout(() => response.end(queueOf(2)), 500));
  await using scaler = await runScaler();
  const trigger = { ...grid.chrome, passedThrough: "t".repeat(12_000) };
  const polls = await Promise.all(Array.from({ length: 300 }, (_, i) => scaler.poll(trigger, `${i}`)));
  assert.deepEqual(polls.map(({ metric }) => metric), Array(300).fill(2));
});

Deno.test("answers that have been read cost nothing, however many", async () => {
  await using scaler = await runScaler();
  const request = { scalerMetadata: { browserName: "x".repeat(200 * KIB) } };
  for (let i = 0; i < 50; i++) await scaler.client.call(METHODS.GetMetricSpec, request);
  assert.deepEqual(scaler.logs("closing connections that overload a port"), []);
});

Deno.test("polls that outlive their calls are limited, and leave room for KEDA's", async () => {
  using hung = await gatedGrid();
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await runScaler();
  const cancelled = calls("GetMetrics", poll({ ...hung.chrome, x: "x".repeat(12_000) }), { count: 20 });
  await until("a stranger to be refused", async () => {
    using _flood = send(scaler.address, cancelled());
    using stranger = connect(scaler.address);
    const error = await stranger.metric({ ...grid.chrome, x: "x".repeat(20_000) }).catch((error) => error);
    return error.code === status.RESOURCE_EXHAUSTED && /polls in progress/.test(error.details);
  }, 50_000);
  assert.equal((await scaler.poll(grid.chrome)).metric, 1);
});

Deno.test("what would grow once it is parsed is refused", async (t) => {
  await using scaler = await runScaler();
  const statusOf = async (body, headers) => {
    using session = openCalls(`http://${scaler.address}`, "GetMetrics", body, 1, { headers });
    const [answer] = await once(session.calls[0], "response");
    return `${status[answer["grpc-status"]]} ${decodeURI(answer["grpc-message"])}`;
  };
  await t.step("a long message", async () => {
    assert.match(await statusOf(poll({ x: "x".repeat(256 * KIB) })), /^RESOURCE_EXHAUSTED .*262144/);
  });
  await t.step("a compressed message", async () => {
    const body = prefixed(gzipSync(poll({}).subarray(5)), true);
    assert.match(await statusOf(body, { "grpc-encoding": "gzip" }), /^UNIMPLEMENTED .*uncompressed/);
  });
  await t.step("a message that is no request", async () => {
    assert.match(await statusOf(prefixed(Buffer.of(10, 99))), /^INVALID_ARGUMENT .*not a request/);
  });
  await t.step("further messages", async () => {
    using session = openCalls(`http://${scaler.address}`, "Check", Buffer.alloc(5000), 1, { end: false });
    await until("the call to end", () => session.calls[0].closed);
    assert.equal(session.calls[0].rstCode, http2.constants.NGHTTP2_PROTOCOL_ERROR);
  });
  await t.step("headers that repeat a long one", async () => {
    const headers = () => Buffer.concat([header("x", "x".repeat(4000), true), Buffer.alloc(50, 0xbe)]);
    using socket = send(scaler.address, calls("Watch", message("Watch", {}), { count: 1, headers })());
    await until("the connection to be closed", () => socket.closed);
  });
  assert.equal(await scaler.health(), "SERVING");
});

Deno.test("HTTP: pipelined requests get one page", async () => {
  await using scaler = await runScaler({ HTTP_ADDRESS: "127.0.0.1:0" });
  const { httpAddress } = scaler.listening;
  const request = "GET /metrics HTTP/1.1\r\nHost: scaler\r\n\r\n";
  using few = send(httpAddress, [request.repeat(20)]);
  await until("the end of the answer", () => few.closed);
  assert.deepEqual(few.heard.match(/^HTTP\/1.1 \d+/gm), ["HTTP/1.1 200"]);
  assert.equal((await scaler.get("/healthz")).status, 200);
});

Deno.test("HTTP: readers share a page, the unread are closed, and a route that throws is a 500", async () => {
  let made = 0;
  const server = serveRoutes({
    "/big": () => ({
      type: "text/plain",
      body: `${++made}`.padEnd(1e6),
      headers: { "cache-control": "no-store" },
    }),
    "/broken": () => JSON.parse("s3cret"),
    "/small": () => plain(200, "ok"),
  });
  const address = await listen(server, { host: "127.0.0.1", port: 0 });
  const get = (path, options) => fetch(`http://${address}${path}`, options);
  using stack = new DisposableStack();
  stack.defer(() => server.close());

  const deaf = Array.from(
    { length: 40 },
    () => stack.use(send(address, ["GET /big HTTP/1.1\r\nHost: a\r\n\r\n"]).pause()),
  );
  await until("the first page", () => made > 0);
  const page = await get("/big?x");
  assert.deepEqual([page.headers.get("cache-control"), (await page.text()).length], ["no-store", 1e6]);
  assert.ok(made < 20, `${made} pages`);
  await until("all to end", () => deaf.every((socket) => socket.resume().closed));
  assert.ok(deaf.filter(({ heard }) => heard.length < 1e6).length >= 30);

  const answers = [
    get("/broken"),
    get("/other"),
    get("/small", { method: "POST" }),
    get("/small", { method: "HEAD" }),
  ];
  const said = await Promise.all(
    answers.map(async (answer) => `${(await answer).status} ${await (await answer).text()}`),
  );
  assert.match(said.join(""), /^500 unexpected SyntaxError.*\n404 .*\/big.*\n405 use GET\n200 $/);
});
