import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { dataFile, jsonLines } from "../support/data.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { runScaler } from "../support/scaler.ts";

const LINUX = { ...CHROME, platformName: "linux" };
const STOCK = { ...LINUX, browserVersion: "131.0" };
const FIREFOX = { browserName: "firefox" };
const NO_WARM_UP = { WARM_UP: "0" };

Deno.test("35 sample fleets get their numbers, in whichever order their triggers poll", async () => {
  const cases = jsonLines(dataFile("fleet-cases.jsonl"));
  assert.equal(cases.length, 35);
  using grid = await fakeGrid("");
  await using scaler = await runScaler(NO_WARM_UP);
  for (const { id, triggers, response, expect } of cases) {
    grid.answer = typeof response === "string" ? response : JSON.stringify(response);
    for (const [way, order] of [triggers, triggers.toReversed()].entries()) {
      const metrics = {};
      for (const { name, namespace, metadata } of [...order, ...order]) {
        const scalerMetadata = { ...metadata, url: `${grid.url}?${id}-${way}` };
        metrics[name] = (await scaler.client.poll({ name, namespace, scalerMetadata })).metric;
      }
      assert.deepEqual({ id, ...metrics }, { id, ...expect });
    }
  }
});

Deno.test("counting is the trigger's, else the scaler's", async () => {
  using grid = await fakeGrid(sampleResponse([{ stereotype: STOCK, busy: 1 }], []));
  for (const [args, expected] of [[[], [1, 0, 1]], [["--counting=KEDA"], [0, 0, 1]]]) {
    await using scaler = await runScaler({}, { args });
    const metric = (counting) => scaler.metric({ ...CHROME, url: `${grid.url}?${counting}`, counting });
    assert.deepEqual([await metric(""), await metric("keda"), await metric(" Fleet ")], expected);
  }
});

Deno.test("in the warm-up Nodes count, but a pool takes only the requests that KEDA's rule gives it", async () => {
  using grid = await fakeGrid(sampleResponse([{ stereotype: STOCK, busy: 1 }], [LINUX, CHROME, CHROME]));
  await using scaler = await scalerWithClock(grid.url, { SE_GRID_SNAPSHOT_MAX_AGE: "1h" });
  for (const [seconds, metric] of [[100, 2], [103, 2], [105, 4]]) {
    scaler.clock.seconds = seconds;
    assert.equal(await scaler.metric(LINUX), metric);
  }
});

Deno.test("the warm-up lasts until all triggers have come round or 35 s have passed, and repeats after silence", async () => {
  using grid = await fakeGrid(queueOf(2));
  await using scaler = await scalerWithClock(grid.url);
  const pollAt = (seconds, ...poll) => (scaler.clock.seconds = seconds, scaler.poll(...poll));
  await pollAt(0, FIREFOX, "once");
  // It is active all the same, for a replica that is warm may have given KEDA the number.
  for (const seconds of [0, 10, 34]) {
    assert.partialDeepStrictEqual(await pollAt(seconds, LINUX), { metric: 0, active: true });
  }
  assert.equal((await pollAt(35, LINUX)).metric, 2);
  assert.deepEqual([(await pollAt(300, LINUX)).metric, (await pollAt(310, LINUX)).metric], [0, 2]);
});

Deno.test("a fleet is a URL and its credentials, whatever unsafeSsl says", async () => {
  using grid = await fakeGrid(queueOf(2));
  await using scaler = await runScaler({ ...NO_WARM_UP, SE_GRID_URL: grid.url });
  await scaler.poll(CHROME, "plain");
  assert.equal(await scaler.metric({ ...STOCK, unsafeSsl: "true" }, "pinned"), 0);
  assert.equal(await scaler.metric({ ...STOCK, accessToken: "other" }, "apart"), 2);
});

Deno.test("an edited trigger has its number at once, and its predecessor holds nothing after two polls", async () => {
  using grid = await fakeGrid(sampleResponse([{ stereotype: STOCK, busy: 1 }], [FIREFOX, STOCK]));
  await using scaler = await scalerWithClock(grid.url, NO_WARM_UP);
  for (let i = 0; i < 2; i++) await scaler.poll(STOCK, "edited");
  assert.equal((await scaler.poll(CHROME, "edited")).metric, 2);
  assert.equal((await scaler.poll(CHROME, "edited")).metric, 2);
  for (let i = 0; i < 2; i++) await scaler.poll(FIREFOX, "edited");
  assert.deepEqual(await scaler.series("metric"), [
    'metric{namespace="test",name="edited",metric_name="selenium-grid-firefox"} 1',
  ]);
  assert.deepEqual(await scaler.series("claimed_requests"), [
    'claimed_requests{namespace="test",name="edited",metric_name="selenium-grid-firefox"} 1',
  ]);
});

Deno.test("a trigger that is corrected logs its recovery, and one that is broken lets go of its requests", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await scalerWithClock(grid.url, NO_WARM_UP);
  await scaler.poll(CHROME);
  for (scaler.clock.seconds of [10, 20]) {
    await scaler.fails({ ...CHROME, nodeMaxSessions: "x" }, "INVALID_ARGUMENT", /nodeMax/);
  }
  assert.equal(await scaler.metric(STOCK, "other"), 1);
  for (scaler.clock.seconds of [30, 40, 50]) await scaler.poll(CHROME);
  assert.deepEqual(
    ["trigger is failing", "trigger has recovered"].map((message) => scaler.logs(message).length),
    [1, 1],
  );
});

Deno.test("of a resource's several triggers one carries the number, on a slow Grid too, and the next when that one goes", async () => {
  using grid = await fakeGrid((response) => {
    scaler.clock.seconds += 3;
    response.end(
      sampleResponse([{ stereotype: STOCK, slots: 3, busy: 3 }, { stereotype: FIREFOX, busy: 1 }], []),
    );
  });
  await using scaler = await scalerWithClock(grid.url, NO_WARM_UP);
  const round = async (...triggers) => {
    return await Array.fromAsync(triggers, async (trigger) => (await scaler.poll(trigger, "several")).metric);
  };
  await round(FIREFOX, STOCK, LINUX);
  for (let i = 0; i < 3; i++) assert.deepEqual(await round(FIREFOX, STOCK, LINUX), [0, 2, 0]);
  for (let i = 0; i < 2; i++) await round(FIREFOX, LINUX);
  assert.deepEqual(await round(FIREFOX, LINUX), [0, 2]);
  assert.deepEqual(scaler.logs("trigger was edited"), []);
});

Deno.test("a trigger that falls silent holds nothing after two minutes, and has it back when it returns", async () => {
  using grid = await fakeGrid(queueOf(0));
  await using scaler = await scalerWithClock(grid.url, NO_WARM_UP);
  for (scaler.clock.seconds of [0, 30, 60]) await scaler.poll(CHROME, "paused");
  grid.answer = queueOf(2);
  for (const [seconds, metric] of [[150, 0], [180, 2]]) {
    scaler.clock.seconds = seconds;
    assert.equal(await scaler.metric(STOCK, "pinned"), metric);
  }
  assert.equal((await scaler.series("metric")).length, 1);
  assert.deepEqual([await scaler.metric(CHROME, "paused"), await scaler.metric(STOCK, "pinned")], [2, 0]);
});

Deno.test("past 1,000 triggers further ones fail, with one line in the log, until some have gone", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await scalerWithClock(grid.url, { ...NO_WARM_UP, SE_GRID_SNAPSHOT_MAX_AGE: "1h" });
  const metric = (i) => scaler.metric({ ...CHROME, browserVersion: `${i}.0` }, `pool-${i}`);
  const metrics = await Promise.all(Array.from({ length: 1000 }, (_, i) => metric(i)));
  assert.equal(metrics[999], 1);
  for (const i of [1000, 1001, 1000]) {
    await assert.rejects(metric(i), /RESOURCE_EXHAUSTED.*limit of 1000 triggers/);
  }
  assert.equal(scaler.logs("trigger is failing").length, 1);
  assert.equal(await metric(999), 1);
  scaler.clock.seconds = 120;
  assert.equal(await metric(1000), 1);
});

Deno.test("a trigger that requires a key which the snapshot left out gets a new snapshot", async () => {
  using grid = await fakeGrid(queueOf(2, { ...CHROME, "acme:team": "a" }));
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, SE_GRID_SNAPSHOT_MAX_AGE: "1h" });
  const team = (name) =>
    scaler.metric({ ...CHROME, capabilities: JSON.stringify({ "acme:team": name }) }, name);
  assert.deepEqual(
    [await scaler.metric(CHROME), await team("a"), await team("b"), await scaler.metric(CHROME)],
    [2, 2, 0, 0],
  );
  assert.equal(grid.requests.length, 2);
});

Deno.test("the Grid is asked for sessions only while it has a mixed Node, or a pool has spareNodes: auto", async () => {
  let body;
  using grid = await fakeGrid((response) => {
    const wanted = grid.requests.at(-1).body.includes("sessions {");
    response.end(
      JSON.stringify(JSON.parse(body), (key, value) => key === "sessions" && !wanted ? undefined : value),
    );
  });
  await using scaler = await runScaler({ SE_GRID_URL: grid.url });
  const poll = async (metadata) => [
    await scaler.metric(metadata, metadata.browserName),
    ...grid.requests.splice(0).map(({ body }) => body.includes("sessions {") ? "full" : "brief"),
  ];
  const plain = body = sampleResponse([{ stereotype: CHROME, slots: 2, busy: 1 }], []);
  assert.deepEqual(await poll(CHROME), [1, "brief"]);
  body = dataFile("captures/hub-mixed-node.json");
  assert.deepEqual([await poll(FIREFOX), await poll(FIREFOX)], [[1, "brief", "full"], [1, "full"]]);
  body = plain;
  assert.deepEqual([await poll(CHROME), await poll(CHROME)], [[1, "full"], [1, "brief"]]);
  assert.deepEqual(await poll({ ...CHROME, spareNodes: "auto" }), [1, "full"]);
});
