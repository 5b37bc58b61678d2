import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { podsOf } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { ROOT } from "../support/process.ts";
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
    `unclaimed_requests{grid="${grid.url}"} 1`,
    'findings{type="bad-trigger",effect="blocks"} 0',
    "log_lines_dropped_total 0",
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
  assert.deepEqual([(await scaler.get("/healthz")).status, (await scaler.get("/none")).status], [200, 404]);
});

Deno.test("labels are bounded, and expire", async () => {
  using grid = await fakeGrid(queueOf(0));
  await using scaler = await scalerWithClock(grid.url);
  const series = async (name) => (await scaler.series(name)).length;
  for (let i = 0; i < 100; i++) await scaler.metric({ url: `${grid.url}/${i}` }, `pool ${i}`);
  await scaler.fails({ url: `${grid.url}/more` }, "RESOURCE_EXHAUSTED", /limit of 100 Grids/);
  assert.equal(await scaler.metric(CHROME), 0);
  assert.equal(await series("grid_response_bytes"), 100);
  assert.equal(await series("metric"), 101);
  scaler.clock.seconds = 301;
  assert.doesNotMatch(await scaler.metrics(), /grid="|namespace="/);
});

/** A real scaler whose `at` moves the clock, sets the Grid's pools, and polls for each of them. */
async function scalerOfPools(grid, env = { WARM_UP: "0" }) {
  const scaler = await scalerWithClock(grid.url, env);
  return Object.assign(scaler, {
    async at(seconds, pools, more) {
      scaler.clock.seconds = seconds;
      grid.answer = responseOf(pools);
      for (const name in pools) await scaler.metric(triggerOf(name, more), name);
    },
    values: async (name) => (await scaler.series(name)).map((line) => Number(line.split(" ").at(-1))),
  });
}

Deno.test("Nodes by state, and their seconds, but none across a failure or a silence", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOfPools(grid);
  const pools = { chrome: { busy: 4, idle: 3, draining: 2, down: 1 } };
  await scaler.at(0, pools);
  await scaler.at(10, pools);
  const labels = 'namespace="test",name="chrome",metric_name="selenium-grid-chrome"';
  assert.deepEqual(
    await scaler.series("nodes"),
    Object.entries(pools.chrome).map(([state, count]) => `nodes{${labels},state="${state}"} ${count}`),
  );
  assert.deepEqual(await scaler.values("node_seconds_total"), [40, 30, 20, 10]);

  scaler.clock.seconds = 20;
  grid.answer = (response) => response.writeHead(503).end();
  await assert.rejects(scaler.metric(triggerOf("chrome"), "chrome"));
  assert.doesNotMatch(await scaler.metrics(), /namespace="/);
  await scaler.at(30, pools);
  assert.deepEqual(await scaler.values("node_seconds_total"), [40, 30, 20, 10]);

  scaler.clock.seconds = 150;
  assert.doesNotMatch(await scaler.metrics(), /namespace="/);
  await scaler.at(160, pools);
  await scaler.at(161, pools);
  assert.deepEqual(await scaler.values("node_seconds_total"), [44, 33, 22, 11]);
});

Deno.test("how long requests have waited, how long a Node takes, and the spare Nodes", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOfPools(grid);
  const read = () =>
    Promise.all(["waiting_seconds", "node_arrival_seconds", "spare_nodes"].map(scaler.values));
  const spare = { spareNodes: "2" };
  await scaler.at(0, { chrome: {} }, spare);
  assert.deepEqual(await read(), [[0], [], [0]]);
  await scaler.at(10, { chrome: { waiting: 1 } }, spare);
  await scaler.at(40, { chrome: { waiting: 1 } }, spare);
  assert.deepEqual(await read(), [[30], [], [2]]);
  await scaler.at(55, { chrome: { busy: 1 } }, spare);
  assert.deepEqual(await read(), [[0], [45], [2]]);
});

Deno.test("an edited trigger's Nodes count once, and its counter goes on", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOfPools(grid);
  const pools = { chrome: { busy: 2 } };
  for (const seconds of [0, 10]) await scaler.at(seconds, pools);
  for (const seconds of [20, 30, 40]) {
    await scaler.at(seconds, pools, { spareNodes: "1" });
    assert.deepEqual(await scaler.values("metric"), [3]);
    assert.deepEqual(await scaler.values("nodes"), [2, 0, 0, 0]);
    assert.deepEqual(await scaler.values("node_seconds_total"), [2 * seconds, 0, 0, 0]);
  }
});

Deno.test("triggers that share labels share one series, whose counter never falls", async () => {
  const teams = ["a", "b", "b"].map((team) => ({ ...CHROME, "acme:team": team }));
  using grid = await fakeGrid(sampleResponse(teams.map((stereotype) => ({ stereotype, busy: 1 })), teams));
  await using scaler = await scalerOfPools(grid);
  async function poll(seconds, ...teams) {
    scaler.clock.seconds = seconds;
    for (const team of teams) await scaler.metric({ ...CHROME, capabilities: `{"acme:team": "${team}"}` });
  }
  for (const seconds of [0, 10, 20]) await poll(seconds, "a", "b");
  assert.deepEqual(await scaler.values("metric"), [6]);
  assert.deepEqual(await scaler.values("claimed_requests"), [3]);
  assert.deepEqual(await scaler.values("nodes"), [3, 0, 0, 0]);
  assert.deepEqual(await scaler.values("node_seconds_total"), [60, 0, 0, 0]);
  for (const seconds of [80, 140]) await poll(seconds, "a");
  assert.deepEqual(await scaler.values("nodes"), [1, 0, 0, 0]);
  assert.deepEqual(await scaler.values("node_seconds_total"), [60 + 3 * 120, 0, 0, 0]);
});

Deno.test("a pool with two browsers has its Nodes and requests once, whether Jobs or replicas", async () => {
  for (const replicas of [false, true]) {
    using grid = await fakeGrid(sampleResponse(podsOf("both", 2, CHROME, { busy: 1, replicas }), [CHROME]));
    await using scaler = await scalerOfPools(grid);
    for (scaler.clock.seconds of [0, 10, 20]) {
      for (const metadata of [FIREFOX, CHROME]) await scaler.metric(metadata, "both");
    }
    const values = await Promise.all(
      ["nodes", "node_seconds_total", "claimed_requests", "ongoing"].map(scaler.values),
    );
    assert.deepEqual(values, [[2, 0, 0, 0], [40, 0, 0, 0], [1], [2]]);
    assert.deepEqual((await scaler.values("metric")).sort(), [replicas ? 3 : 0, 3]);
  }
});

Deno.test("a pool whose triggers count in both ways has its requests once, from its first poll on", async () => {
  using grid = await fakeGrid(sampleResponse([], [CHROME, CHROME, CHROME, FIREFOX]));
  for (const countings of [["keda", "fleet"], ["fleet", "keda"], ["keda", "keda"], ["fleet", "fleet"]]) {
    await using scaler = await scalerOfPools(grid);
    for (scaler.clock.seconds of [0, 10, 20]) {
      for (const [i, browser] of [FIREFOX, CHROME].entries()) {
        await scaler.metric({ ...browser, counting: countings[i] }, "both");
      }
      const claimed = await scaler.values("claimed_requests");
      assert.equal(claimed.reduce((sum, each) => sum + each), 4, `${countings}`);
    }
  }
});

Deno.test("both numbers show whichever is served", async () => {
  // KEDA's rule gives a trigger with a platform no request that has none.
  using grid = await fakeGrid(queueOf(2));
  for (const [counting, metric] of [["keda", 0], ["fleet", 2]]) {
    await using scaler = await scalerOfPools(grid);
    await scaler.metric({ ...CHROME, platformName: "linux", counting });
    const values = await Promise.all(["metric", "keda_metric", "fleet_metric"].map(scaler.values));
    assert.deepEqual(values, [[metric], [0], [2]]);
    assert.equal((await (await scaler.get("/")).text()).includes("fleet: 2"), counting === "keda");
  }
});

Deno.test("a late pool shows with the pool that stands in for it", async () => {
  using grid = await fakeGrid(queueOf(2));
  await using scaler = await scalerOfPools(grid);
  for (scaler.clock.seconds of [0, 30, 60, 90]) {
    await scaler.metric({ ...CHROME, priority: "1" }, "spot");
    await scaler.metric(CHROME, "on-demand");
  }
  assert.deepEqual(await scaler.values("late_seconds"), [0, 90]);
  assert.deepEqual(await scaler.series("stood_in_for"), [
    'stood_in_for{namespace="test",name="spot",metric_name="selenium-grid-chrome",stand_in="test/on-demand"} 1',
  ]);
});

Deno.test("a pool's health shows in the log, the metrics and the page, also while a stand-in hides it", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOfPools(grid);
  const others = ["a", "b", "c", "d", "e"];
  /** Polls every 30 s for so long, and gives the first choice's state. */
  async function pass(seconds, nodes, queued) {
    grid.answer = sampleResponse(nodes, Array(queued).fill(CHROME));
    for (const end = scaler.clock.seconds + seconds; scaler.clock.seconds < end;) {
      scaler.clock.seconds += 30;
      await scaler.metric({ ...CHROME, priority: "1" }, "spot");
      await scaler.metric(CHROME, "on-demand");
      for (const name of others) await scaler.metric(triggerOf(name), name);
    }
    return (await scaler.series("health")).flatMap((line) =>
      /name="spot".*state="(\w+)"\} 1/.exec(line)?.[1] ?? []
    );
  }
  const page = async () => (await (await scaler.get("/")).text()).split("quiet pools")[0];

  assert.deepEqual(await pass(30, [], 2), ["sound"]);
  assert.deepEqual(await pass(90, [], 2), ["late"]);
  await pass(30, podsOf("on-demand", 2, CHROME, { busy: 1 }), 0);
  assert.deepEqual(await pass(1800, [], 0), ["late"]);
  assert.match(
    await page(),
    /spot <span class="badge">Late for 32 min<.*Late since .* Standing in: test\/on-demand/,
  );
  assert.doesNotMatch(await page(), /card sound/);

  await pass(30, [], 1);
  assert.deepEqual(await pass(30, podsOf("spot", 1, CHROME, { busy: 1 }), 0), ["mending"]);
  assert.match(await page(), /Mending since .* Its last Node came 0 s ago/);
  assert.deepEqual(await pass(600, [], 0), ["sound"]);
  assert.match(await page(), /card sound/);
  const lines = scaler.logs().filter(({ message }) => message.startsWith("pool is"));
  assert.deepEqual(lines.map(({ name, message }) => `${name}: ${message}`), [
    "spot: pool is late",
    "spot: pool is mending",
    "spot: pool is sound",
  ]);
});

Deno.test("unclaimed_requests is absent during the warm-up, and while the Grid fails", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOfPools(grid, {});
  async function unclaimedAt(seconds, answer = queueOf(2, FIREFOX)) {
    [scaler.clock.seconds, grid.answer] = [seconds, answer];
    await scaler.metric(CHROME).catch(() => {});
    return scaler.values("unclaimed_requests");
  }
  await scaler.at(0, { edge: {} });
  assert.deepEqual(await unclaimedAt(0), []);
  assert.deepEqual(await unclaimedAt(40), [2]);
  assert.deepEqual(await unclaimedAt(45, "not JSON"), []);
  assert.deepEqual(await unclaimedAt(50), [2]);
});

Deno.test("findings are counted by type, and docs/monitoring.md names every metric", async () => {
  using grid = await fakeGrid(queueOf(2, FIREFOX));
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  for (scaler.clock.seconds of [0, 30, 60, 90]) await scaler.metric(CHROME);
  assert.deepEqual((await scaler.series("findings")).filter((line) => !line.endsWith(" 0")), [
    'findings{type="unclaimed",effect="blocks"} 1',
  ]);
  const docs = Deno.readTextFileSync(`${ROOT}docs/monitoring.md`);
  const names = (await scaler.metrics()).match(/(?<=^# TYPE selenium_grid_scaler_)\w+/gm);
  assert.deepEqual(names.filter((name) => !docs.includes(`\`${name}\``)), []);
});
