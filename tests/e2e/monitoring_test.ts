import assert from "node:assert/strict";
import { scalerWithClock } from "../support/clocked.ts";
import { kustomized, manifest } from "../support/cluster.ts";
import { fakeGrid } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { freePort, mustRun, need, ROOT, start, tempDir, until } from "../support/process.ts";

const DASHBOARD = JSON.parse(Deno.readTextFileSync(`${ROOT}deploy/components/monitoring/dashboard.json`));
const RULES =
  manifest("components/monitoring/resources.yaml").find(({ kind }) => kind === "PrometheusRule").spec;
const STEP = 30;

/** Scrapes the real scaler after each round of polls, and gives the series to promtool as those of two scaler instances. */
async function record(scaler, minutes, round) {
  const [steps, series] = [minutes * 60 / STEP + 1, new Map()];
  for (let step = 0; step < steps; step++) {
    scaler.clock.seconds = step * STEP;
    await round(step * STEP / 60);
    for (
      const [, name, labels = "", value] of (await scaler.metrics()).matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)
    ) {
      for (const pod of ["a", "b"]) {
        series.getOrInsert(`${name}{pod="${pod}",${labels}}`, Array(steps).fill("_"))[step] = value;
      }
    }
  }
  return [...series].map(([series, values]) => ({ series, values: values.join(" ") }));
}

/** `firing` has, for some minutes, all the alerts that fire then, each with its pool if it has one. */
function testRules(series, up, firing) {
  return testQueries(
    [...series, { series: 'up{job="selenium-grid-scaler"}', values: `${up}+0x200` }],
    Object.entries(firing).map(([minute, alerts]) => ({
      expr: 'count by (alertname, name) (ALERTS{alertstate="firing"})',
      eval_time: `${minute}m`,
      exp_samples: alerts.map((alert) => alert.split(" ")).map(([alert, name]) => ({
        labels: `{alertname="SeleniumGrid${alert}"${name ? `,name="${name}"` : ""}}`,
        value: 1,
      })),
    })),
  );
}

/** Has Prometheus's own engine run the rules on these series, and check the results of these queries. */
async function testQueries(series, queries) {
  using dir = tempDir();
  dir.write("rules.yaml", JSON.stringify(RULES));
  const test = { interval: `${STEP}s`, input_series: series, promql_expr_test: queries };
  const file = { rule_files: ["rules.yaml"], evaluation_interval: `${STEP}s`, tests: [test] };
  const promtool = await need("promtool", "Prometheus");
  await mustRun([promtool, "test", "rules", dir.write("test.yaml", JSON.stringify(file))]);
}

Deno.test("stuck demand and idle Nodes fire once for two scaler instances, and sound pools never do", async () => {
  const poolsAt = (minute) => ({
    stuck: minute < 18 ? { waiting: 2 } : { busy: 2 },
    idle: { idle: minute < 18 ? 5 : 0 },
    drained: { draining: minute < 18 ? 3 : 0 },
    steady: { busy: 4, waiting: 6 },
    brief: { busy: Number(minute % 2 === 0), waiting: 6 },
    slow: minute % 5 < 2.5 ? { waiting: 3 } : { busy: 3 },
    minimum: { idle: 2 },
    churning: { busy: 30, draining: 9, waiting: 5 },
    shrinking: minute % 10 < 2 ? { busy: 8 } : { idle: 8 },
  });
  using grid = await fakeGrid();
  // Spares lapse beside a late pool, so the pool that has them is on a Grid of its own.
  using calm = await fakeGrid(responseOf({ spare: { busy: 1, idle: 6 } }));
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  const series = await record(scaler, 20, async (minute) => {
    grid.answer = responseOf(poolsAt(minute));
    await Promise.all(Object.keys(poolsAt(0)).map((name) => scaler.metric(triggerOf(name), name)));
    await scaler.metric(triggerOf("spare", { url: calm.url, spareNodes: "6" }), "spare");
  });
  const idle = ["NodesIdle idle", "NodesIdle drained"];
  const firing = Object.fromEntries(Array.from({ length: 21 }, (_, minute) => [minute, [
    ...minute >= 3 && minute < 18 ? ["DemandStuck stuck"] : [],
    ...minute >= 15 && minute < 18 ? idle : [],
    ...minute >= 16 && minute < 18 ? ["PoolNotDelivering stuck"] : [],
  ]]));
  await testRules(series, 1, firing);
});

Deno.test("a broken pool fires though a stand-in hides it, and pools that filled up in the evening do not", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  const triggers = {
    spot: triggerOf("chrome", { priority: "1" }),
    chrome: triggerOf("chrome"),
    full: triggerOf("full"),
    starved: triggerOf("starved"),
  };
  const series = await record(scaler, 60, async (minute) => {
    grid.answer = responseOf({
      chrome: minute < 30 ? { busy: Math.max(0, 4 * minute - 4), waiting: 2 } : {},
      full: minute < 30 ? { busy: 3, waiting: 5 } : {},
      // Other pools held the quota for a while, and so it stays late until a test at night brings a Node.
      starved: { waiting: Number(minute < 2.5 || minute === 45), busy: Number(minute === 45.5) },
    });
    for (const name in triggers) await scaler.metric(triggers[name], name);
  });
  const broken = ["PoolNotDelivering spot"];
  await testRules(series, 1, { 14: [], 18: broken, 29: broken, 42: [], 45: [], 46: [], 60: [] });
});

Deno.test("long waits fire once for two scaler instances, but short ones and a few long ones do not", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0", USAGE_TAG: "se:team" });
  const series = await record(scaler, 50, async (minute) => {
    // Each poll finds `busy` new sessions, so a request waits for `waiting / busy` polls.
    const pools = {
      slow: { busy: 2, waiting: minute < 25 ? 10 : 0, run: minute },
      quick: { busy: 2, waiting: 4, run: minute },
      rare: { busy: 1, waiting: 1, run: Math.floor(minute / 4) },
    };
    grid.answer = responseOf(pools);
    for (const name in pools) await scaler.metric(triggerOf(name), name);
  });
  await mustRun([await need("promtool", "Prometheus"), "check", "metrics"], {
    input: await scaler.metrics(),
  });
  await testRules(series, 1, { 5: [], 12: ["LongWaits slow"], 24: ["LongWaits slow"], 45: [] });
});

Deno.test("over an hour with a restart, the dashboard and the manual's query give the true waits and use", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0", USAGE_TAG: "se:team" });
  const recorded = await record(scaler, 70, async (minute) => {
    // Three tests start at each poll, after a wait of 60 s. The Safari Nodes are in no pool.
    grid.answer = responseOf({
      chrome: { busy: 3, idle: 1, waiting: 6, run: minute, team: "web" },
      safari: { busy: 2, run: 0, team: "api" },
    });
    await scaler.metric(triggerOf("chrome"), "chrome");
  });
  // One instance is replaced halfway, by a pod of another name.
  const series = recorded.flatMap(({ series, values }) => {
    const steps = values.split(" ");
    const during = (isUp) => steps.map((value, step) => isUp(step) ? value : "_").join(" ");
    return series.includes('pod="a"') ? { series, values } : [
      { series, values: during((step) => step < 80) },
      { series: series.replace('pod="b"', 'pod="c"'), values: during((step) => step >= 80) },
    ];
  });
  const queriesOf = (title) =>
    DASHBOARD.panels.find((panel) => panel.title === title).targets.map(({ expr }) => expr);
  const manual = /```text\n([^`]*)```/.exec(Deno.readTextFileSync(`${ROOT}docs/monitoring.md`))[1];
  const expected = [
    [queriesOf("Median wait, by pool")[0], 52.5],
    [queriesOf("95th-percentile wait, by pool")[0], 59.25],
    [queriesOf("Idle share of Node time, by pool")[0], 0.25],
    [queriesOf("Session hours, by tag")[0], 3 + 2],
    [manual.replace("1d", "1h"), 3 + 2],
    [queriesOf("Tests and abandoned requests")[0], 360],
    [queriesOf("Node-hours by state")[0], 4],
    [queriesOf("Node-hours by state")[1], 2],
  ];
  const times = { __range: "1h", __interval: "1m", __interval_ms: "60000" };
  await testQueries(
    series,
    expected.map(([query, value]) => ({
      expr: `abs(sum(${interpolated(query, times)}) / ${value} - 1) < bool 0.03`,
      eval_time: "70m",
      exp_samples: [{ labels: "{}", value: 1 }],
    })),
  );
});

Deno.test("promtool accepts the metrics, and the other alerts fire on what the scaler reports", async () => {
  using grid = await fakeGrid(responseOf({ safari: { waiting: 1 } }));
  using refusing = await fakeGrid((response) => response.writeHead(401).end());
  await using scaler = await scalerWithClock(grid.url);
  const series = await record(scaler, 8, async () => {
    await scaler.fails({ nodeMaxSessions: "many" }, "INVALID_ARGUMENT", /nodeMaxSessions/);
    await assert.rejects(scaler.metric({ url: refusing.url }, "refused"));
    await scaler.metric(triggerOf("chrome"), "chrome");
  });
  await mustRun([await need("promtool", "Prometheus"), "check", "metrics"], {
    input: await scaler.metrics(),
  });
  await testRules(series, 0, {
    1: [],
    8: ["ScalerDown", "Unreadable", "TriggerRejected", "RequestsUnclaimed"],
  });
});

Deno.test("alerts tell when KEDA stops calling, for one pool or for all, but not when it calls rarely", async () => {
  using grid = await fakeGrid(responseOf({}));
  await using scaler = await scalerWithClock(grid.url);
  const series = await record(scaler, 34, async (minute) => {
    if (minute <= 2) await scaler.metric(triggerOf("expired"), "expired");
    if (minute <= 20 && minute % 5 === 0) await scaler.metric(triggerOf("rare"), "rare");
  });
  await testRules(series, 1, { 9: [], 19: ["PoolSilent expired"], 34: ["ScalerNotCalled"] });
});

Deno.test("the alert also fires for a scaler that KEDA has never reached", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerWithClock(grid.url);
  await testRules(await record(scaler, 6, () => {}), 1, { 4: [], 6: ["ScalerNotCalled"] });
});

Deno.test("the component offers the dashboard to Grafana's sidecar", async () => {
  const { metadata, data } = (await kustomized("monitoring")).find(({ kind }) => kind === "ConfigMap");
  assert.deepEqual([metadata.namespace, metadata.labels.grafana_dashboard], ["selenium", "1"]);
  assert.deepEqual(Object.values(data).map((text) => JSON.parse(text)), [DASHBOARD]);
});

async function startPrometheus(targets) {
  await using parts = new AsyncDisposableStack();
  const dir = parts.use(tempDir());
  const job = { job_name: "selenium-grid-scaler", honor_labels: true, static_configs: [{ targets }] };
  const config = { global: { scrape_interval: "1s" }, scrape_configs: [job] };
  const address = `127.0.0.1:${freePort()}`;
  const server = parts.use(start([
    await need("prometheus", "Prometheus"),
    `--config.file=${dir.write("prometheus.yaml", JSON.stringify(config))}`,
    `--storage.tsdb.path=${dir.path}/data`,
    `--web.listen-address=${address}`,
  ]));
  await server.ready("it is ready", () => server.output.includes("Server is ready"));
  return Object.assign(parts.move(), {
    async ask(path, parameters) {
      const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
      const { data, error } = await response.json();
      assert.equal(error, undefined, JSON.stringify(parameters));
      return data;
    },
  });
}

/** Fills in what Grafana would, with "All" chosen. */
function interpolated(query, times) {
  const values = { __range: "10m", __interval: "1s", __interval_ms: "1000", __rate_interval: "1m", ...times };
  for (const { name, allValue } of DASHBOARD.templating.list) values[name] = allValue;
  return query.replace(/\$(\w+)/g, (_, name) => values[name] ?? assert.fail(`unknown variable ${name}`));
}

Deno.test("each of the dashboard's queries has data in a real Prometheus, and counts two scaler instances once", async () => {
  using grid = await fakeGrid();
  using refusing = await fakeGrid((response) => response.writeHead(401).end());
  await using first = await scalerWithClock(grid.url, { WARM_UP: "0", USAGE_TAG: "se:team" });
  await using second = await scalerWithClock(grid.url, { WARM_UP: "0", USAGE_TAG: "se:team" });
  const began = performance.now();
  async function round(busy) {
    grid.answer = responseOf({
      chrome: { busy, waiting: 3, run: performance.now(), team: "web" },
      firefox: { idle: 4 },
      safari: { waiting: 5 },
    });
    for (const scaler of [first, second]) {
      scaler.clock.seconds = (performance.now() - began) / 1000;
      for (const name of ["chrome", "firefox"]) await scaler.metric(triggerOf(name), name);
      await assert.rejects(scaler.metric({ url: refusing.url }, "refused"));
    }
  }
  await round(0);
  await round(2);
  await using prometheus = await startPrometheus([first.httpAddress, second.httpAddress]);
  const valuesOf = async ({ expr }) =>
    (await prometheus.ask("query", { query: interpolated(expr) })).result.map(({ value }) =>
      Number(value[1])
    );
  await until("both instances", async () => (await valuesOf({ expr: "up == 1" })).length === 2);

  const results = {};
  for (const { title, targets } of DASHBOARD.panels) {
    results[title] = [];
    for (const target of targets) {
      const values = await until(target.expr, async () => {
        await round(2);
        const values = await valuesOf(target);
        return values.length > 0 && values.every(Number.isFinite) && values;
      });
      results[title].push(...values.sort());
    }
  }
  assert.partialDeepStrictEqual(results, {
    "Waiting requests": [3],
    "Unclaimed requests": [5],
    "Busy Nodes": [2],
    "Idle Nodes": [4],
    "Nodes by state": [0, 0, 2, 4],
    "Nodes asked for": [5, 3, 0],
    "Waiting requests by pool": [3],
  });

  const choices = [];
  for (const { query } of DASHBOARD.templating.list.filter(({ type }) => type === "query")) {
    const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(interpolated(query));
    choices.push(await prometheus.ask(`label/${label}/values`, { "match[]": series }));
  }
  assert.deepEqual(choices, [["test"], ["chrome", "firefox"]]);
});
