import assert from "node:assert/strict";
import { configureSync } from "@logtape/logtape";
import { readSettings } from "../../src/cli/settings.ts";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { startScaler } from "../../src/cli/scaler.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { until } from "../support/process.ts";
import { connect, runScaler } from "../support/scaler.ts";

const FIREFOX = { browserName: "firefox" };
const STABLE = { ...CHROME, browserVersion: "stable" };

Deno.test("/metrics has each trigger's parts, the Grid's queries and the calls; names stay text", async () => {
  using grid = await fakeGrid(
    sampleResponse([{ stereotype: CHROME, slots: 2, busy: 1 }], [CHROME, CHROME, CHROME, FIREFOX]),
  );
  await using scaler = await runScaler({ HTTP_ADDRESS: "127.0.0.1:0" });
  const metrics = async () =>
    (await (await scaler.get("/metrics")).text()).replaceAll("selenium_grid_scaler_", "").split("\n");
  await scaler.poll(grid.chrome, 'a"{b}\n%s');
  await until(
    "the audit",
    async () => (await metrics()).includes(`unclaimed_requests{grid="${grid.url}"} 1`),
  );
  const labels = String.raw`{namespace="test",name="a\"{b}\\u000a%s",metric_name="selenium-grid-chrome"}`;
  const expected = [
    ...Object.entries({
      metric: 3,
      active: 1,
      claimed_requests: 3,
      placed_requests: 1,
      new_nodes: 2,
      ongoing: 1,
    })
      .map(([name, value]) => `${name}${labels} ${value}`),
    `grid_query_duration_seconds_count{grid="${grid.url}"} 2`,
    `grid_response_bytes{grid="${grid.url}"} ${grid.answer.length}`,
    'calls_total{method="GetMetrics",status="OK"} 1',
  ];
  assert.deepEqual(new Set(expected).difference(new Set(await metrics())), new Set());
  const [{ name, claimed, placed, newNodes, ongoing, metric }] = await scaler.logged("metric changed");
  assert.deepEqual([name, claimed, placed, newNodes, ongoing, metric], ['a"{b}\\u000a%s', 3, 1, 2, 1, 3]);

  grid.answer = (response) => response.writeHead(401).end();
  await assert.rejects(scaler.poll(grid.chrome, 'a"{b}\n%s'));
  const failing = await metrics();
  assert.ok(failing.includes(`grid_failures_total{grid="${grid.url}",cause="auth"} 1`));
  assert.ok(failing.includes('calls_total{method="GetMetrics",status="UNAVAILABLE"} 1'));
  assert.ok(!failing.includes(expected[0]));
  assert.deepEqual([(await scaler.get("/healthz")).status, (await scaler.get("/")).status], [200, 404]);
});

/** The real server in this process, on a clock that the test moves. */
async function scalerWithClock(url) {
  const warnings = [];
  configureSync({
    reset: true,
    sinks: { test: ({ properties }) => warnings.push(properties) },
    loggers: [[], ["logtape", "meta"]].map((category) => ({
      category,
      lowestLevel: "warning",
      sinks: ["test"],
    })),
  });
  const clock = { seconds: 0 };
  const env = {
    LISTEN_ADDRESS: "127.0.0.1:0",
    HTTP_ADDRESS: "127.0.0.1:0",
    SE_GRID_URL: url,
    SE_GRID_SNAPSHOT_MAX_AGE: "0",
  };
  const scaler = await startScaler(readSettings(new Map(), (name) => env[name]), () => clock.seconds * 1000);
  const keda = connect(scaler.address);
  const metrics = async () => await (await fetch(`http://${scaler.httpAddress}/metrics`)).text();
  return {
    ...keda,
    clock,
    warnings,
    metrics,
    [Symbol.asyncDispose]: () => (keda.client.close(), scaler.stop()),
  };
}

Deno.test("unclaimed requests get one warning for each kind, and none before all triggers have polled", async () => {
  using grid = await fakeGrid("");
  await using scaler = await scalerWithClock(grid.url);
  // The number of stranded requests differs each time, which shows when that snapshot has been audited.
  const round = async (seconds, trigger, stranded, unclaimed) => {
    scaler.clock.seconds = seconds;
    grid.answer = sampleResponse([], [
      FIREFOX,
      ...Array.from({ length: stranded }, (_, i) => ({ ...STABLE, "my:run": i })),
    ]);
    await scaler.metric(trigger, trigger.browserName);
    await until(
      "the audit",
      async () => (await scaler.metrics()).includes(`unclaimed_requests{grid="${grid.url}"} ${unclaimed}\n`),
    );
    return scaler.warnings.length;
  };
  assert.equal(await round(0, CHROME, 1, 2), 0);
  assert.equal(await round(30, FIREFOX, 3, 3), 0);
  assert.equal(await round(60, CHROME, 4, 4), 0);
  assert.equal(await round(90, FIREFOX, 5, 5), 1);
  assert.equal(await round(200, CHROME, 6, 6), 1);
  const [{ requests, count, problem, fix }] = scaler.warnings;
  assert.deepEqual([requests, count], ["chrome, version stable", 5]);
  assert.equal(
    problem,
    'nearest is test/chrome: browserVersion is "stable" in the request and not set in the trigger',
  );
  assert.match(fix, /requestMatching: grid on test\/chrome/);
});

Deno.test("labels are bounded, and expire", async () => {
  using grid = await fakeGrid(queueOf(0));
  await using scaler = await scalerWithClock(grid.url);
  const series = async (name) =>
    (await scaler.metrics()).split("\n").filter((line) => line.startsWith(`selenium_grid_scaler_${name}{`))
      .length;
  for (let i = 0; i < 110; i++) await scaler.metric({ url: `${grid.url}/${i}` }, `pool ${i}`);
  assert.equal(await series("grid_response_bytes"), 100);
  await Promise.all(Array.from({ length: 1000 }, (_, i) => scaler.metric(CHROME, `more ${i}`)));
  assert.equal(await series("metric"), 1000);
  scaler.clock.seconds = 301;
  assert.doesNotMatch(await scaler.metrics(), /grid="|namespace="/);
});
