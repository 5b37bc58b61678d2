import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const FIREFOX = { browserName: "firefox" };

Deno.test("/metrics has each trigger's parts, the Grid's queries and the calls; names stay text", async () => {
  using grid = await fakeGrid(
    sampleResponse([{ stereotype: CHROME, slots: 2, busy: 1 }], [CHROME, CHROME, CHROME, FIREFOX]),
  );
  await using scaler = await runScaler({ HTTP_ADDRESS: "127.0.0.1:0", COUNTING: "keda", WARM_UP: "0" });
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

Deno.test("labels are bounded, and expire", async () => {
  using grid = await fakeGrid(queueOf(0));
  await using scaler = await scalerWithClock(grid.url);
  const series = async (name) => (await scaler.series(name)).length;
  for (let i = 0; i < 110; i++) await scaler.metric({ url: `${grid.url}/${i}` }, `pool ${i}`);
  assert.equal(await series("grid_response_bytes"), 100);
  assert.equal(await series("metric"), 110);
  scaler.clock.seconds = 301;
  assert.doesNotMatch(await scaler.metrics(), /grid="|namespace="/);
});
