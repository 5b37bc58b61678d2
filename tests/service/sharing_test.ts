import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { SCALER_SERVICE } from "../../src/keda/protocol.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

Deno.test("138 triggers cost the Grid one query; a new token or another URL costs its own", async () => {
  const versions = Array.from({ length: 138 }, (_, i) => `${100 + i}.0`);
  const queue = versions.flatMap((browserVersion, i) => Array(i % 4).fill({ ...CHROME, browserVersion }));
  using grid = await fakeGrid(sampleResponse([], queue));
  await using scaler = await runScaler({ SE_GRID_SNAPSHOT_MAX_AGE: "1m" });
  const polls = await Promise.all(
    versions.map((browserVersion) => scaler.poll({ ...grid.chrome, browserVersion }, browserVersion)),
  );
  assert.deepEqual(polls.map(({ metric }) => metric), versions.map((_, i) => i % 4));
  assert.equal(grid.requests.length, 1);

  await scaler.poll({ ...grid.chrome, unsafeSsl: "true" });
  assert.equal(grid.requests.length, 1);
  await scaler.poll({ ...grid.chrome, accessToken: "other" });
  await scaler.poll({ ...CHROME, url: `${grid.url}?other` });
  assert.equal(grid.requests.length, 3);
});

Deno.test("a snapshot expires, and an error is never replaced by an old value, nor kept", async () => {
  using grid = await fakeGrid(queueOf(2));
  await using scaler = await scalerWithClock(grid.url, { SE_GRID_SNAPSHOT_MAX_AGE: "1h" });
  assert.equal(await scaler.metric(grid.chrome), 2);
  grid.answer = (response) => response.writeHead(503).end();
  scaler.clock.seconds = 3600;
  await scaler.fails(grid.chrome, "UNAVAILABLE", /503/);
  grid.answer = queueOf(3);
  assert.equal(await scaler.metric(grid.chrome), 3);
});

Deno.test("calls that overlap share a query, and one caller's cancelling does not fail the others", async () => {
  const waiting = [];
  using grid = await fakeGrid((response) => waiting.push(response));
  await using scaler = await runScaler();
  const { path, requestSerialize, responseDeserialize } = SCALER_SERVICE.IsActive;
  const first = scaler.client.makeUnaryRequest(path, requestSerialize, responseDeserialize, {
    scalerMetadata: grid.chrome,
  }, () => {});
  await until("the query", () => waiting.length === 1);
  const second = scaler.metric(grid.chrome);
  await scaler.health();
  first.cancel();
  await scaler.health();
  waiting[0].end(queueOf(4));
  assert.equal(await second, 4);
  assert.equal(grid.requests.length, 1);
});

Deno.test("a poll whose Grid takes 115 s is answered, and its trigger can still fall silent", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await scalerWithClock(grid.url, { SE_GRID_HTTP_TIMEOUT: "3m" });
  const isPolling = async () =>
    (await (await scaler.get("/status.json")).json()).grids[0].triggers[0].polling;
  // No Node comes in all this time, for which the default way to count would add one.
  const pool = { ...CHROME, counting: "keda" };
  assert.equal((await scaler.poll(pool)).metric, 1);

  const waiting = [];
  grid.answer = (response) => waiting.push(response);
  const poll = scaler.poll(pool);
  // With no age allowed, GetMetrics and IsActive each wait for a query. 115 s is longer than a trigger's silence.
  for (const call of ["GetMetrics", "IsActive"]) {
    await until(`the query of ${call}`, () => waiting.length === 1);
    scaler.clock.seconds += 115;
    assert.equal(await isPolling(), true);
    waiting.pop().end(queueOf(3));
  }
  const { metric, active } = await poll;
  assert.deepEqual([metric, active, await isPolling()], [3, true, true]);

  scaler.clock.seconds += 1200;
  assert.equal(await isPolling(), false);
  assert.deepEqual(scaler.logs().filter(({ error }) => error), []);
});

Deno.test("a Grid in the middle of its answer holds up nothing else", async () => {
  const body = queueOf(20_000);
  const waiting = [];
  using slow = await fakeGrid((response) => response.write(body.slice(0, -20), () => waiting.push(response)));
  using small = await fakeGrid(queueOf(1));
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "30s" });
  const heavy = scaler.metric(slow.chrome);
  await until("most of the body", () => waiting.length === 1);
  assert.deepEqual([await scaler.health(), await scaler.metric(small.chrome)], ["SERVING", 1]);
  waiting[0].end(body.slice(-20));
  assert.equal(await heavy, 20_000);
});

Deno.test("four Grids of 1,000 Nodes and 5,000 unlike requests are each queried once for 138 polls", async () => {
  const nodes = Array.from(
    { length: 1000 },
    (_, i) => ({ stereotype: { ...CHROME, "container:hostname": `pod-${i}` }, busy: 1 }),
  );
  using grid = await fakeGrid(
    sampleResponse(nodes, Array.from({ length: 5000 }, (_, i) => ({ ...CHROME, "acme:case": i }))),
  );
  await using scaler = await runScaler({ SE_GRID_SNAPSHOT_MAX_AGE: "1h" });
  for (let i = 0; i < 138; i++) {
    const trigger = { ...CHROME, counting: "keda", url: `${grid.url}?${i % 4}` };
    assert.equal(await scaler.metric(trigger, `pool-${i}`), 6000);
  }
  assert.equal(grid.requests.length, 4);
});

Deno.test("after a pause of the process, no call gets a snapshot from before it", async () => {
  const waiting = [];
  using grid = await fakeGrid((response) => waiting.push(response));
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "60s", SE_GRID_SNAPSHOT_MAX_AGE: "1s" });
  const early = scaler.metric(grid.chrome);
  await until("the query", () => waiting.length === 1);
  Deno.kill(scaler.pid, "SIGSTOP");
  await delay(100);
  waiting[0].end(queueOf(1));
  await delay(2000);
  grid.answer = queueOf(5);
  const late = scaler.metric(grid.chrome);
  Deno.kill(scaler.pid, "SIGCONT");
  assert.deepEqual([await early, await late], [5, 5]);
});

Deno.test("a connection to a Grid is reused, and closed once it has been idle", async () => {
  // The Grid's hint shortens the time for which it is kept. Left alone, this Grid would keep it for ever.
  const ports = new Set();
  using grid = await fakeGrid((response, { socket }) => {
    ports.add(socket.remotePort);
    socket.server.keepAliveTimeout = 0;
    response.writeHead(200, { "keep-alive": "timeout=5" }).end(queueOf(1));
  });
  await using scaler = await runScaler();
  await scaler.poll(grid.chrome);
  assert.deepEqual([grid.requests.length, ports.size], [2, 1]);
  await until("the connection to close", () => grid.sockets.size === 0);
});

Deno.test("a query that times out on a kept connection is not sent again, and leaves none open", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "3s" });
  await until("an answer", () => scaler.metric(grid.chrome).catch(() => {}));
  grid.requests.length = 0;
  grid.answer = () => {};
  await scaler.fails(grid.chrome, "UNAVAILABLE", /did not answer/);

  grid.answer = queueOf(2);
  assert.equal(await scaler.metric(grid.chrome), 2);
  await until("one connection", () => grid.sockets.size === 1);
  assert.equal(grid.requests.length, 2);
});

Deno.test("a kept connection that the Grid has closed costs no poll", async () => {
  const seen = new WeakSet();
  using grid = await fakeGrid((response, { socket }) => {
    if (seen.has(socket)) socket.destroy();
    else seen.add(socket) && response.end(queueOf(1));
  });
  await using scaler = await runScaler();
  assert.equal((await scaler.poll(grid.chrome)).metric, 1);
  assert.equal(grid.requests.length, 3);
});
