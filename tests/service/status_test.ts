import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { explain, podsOf, scaledJob } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { ROOT, start } from "../support/process.ts";
import { CLEAN, launch, runScaler } from "../support/scaler.ts";

const statusOf = async (scaler) => await (await scaler.get("/status.json")).json();
const pageOf = async (scaler) => await (await scaler.get("/")).text();

Deno.test("/status.json has each Grid, pool and bad trigger, and docs/monitoring.md each of its fields", async () => {
  using grid = await fakeGrid(responseOf({ chrome: { waiting: 2 } }));
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  await scaler.metric(triggerOf("chrome"), "chrome");
  grid.answer = responseOf({ chrome: { busy: 2, draining: 1, waiting: 3 }, safari: { waiting: 1 } });
  for (scaler.clock.seconds of [20, 50, 80]) await scaler.metric(triggerOf("chrome"), "chrome");
  await scaler.fails({ spareNodes: "lots" }, "INVALID_ARGUMENT", /spareNodes/);
  scaler.clock.seconds = 87;

  const status = await statusOf(scaler);
  const [
    {
      triggers: [{ lastPoll, healthSince, lastDelivery, history, offer, ...trigger }],
      findings,
      notes: _,
      lastHour,
      unowned,
      ...totals
    },
  ] = status.grids;
  assert.deepEqual(totals, { grid: grid.url, warmingUp: false, nodes: 3, queued: 4, unclaimed: 1 });
  assert.deepEqual(trigger, {
    name: "test/chrome",
    namespace: "test",
    resource: "chrome",
    metricName: "selenium-grid-chrome",
    polling: true,
    claimed: 3,
    placed: 0,
    newNodes: 3,
    ongoing: 2,
    spare: 0,
    // The pool is late, so it is asked for one Node more.
    metric: 7,
    active: true,
    counting: "fleet",
    kedaMetric: 3,
    fleetMetric: 7,
    primary: true,
    hasParts: true,
    requires: [],
    health: "late",
    lastHour: { tests: 0, abandoned: 0, idleShare: 0, tags: [] },
    nodeSeconds: { busy: 120, idle: 0, draining: 60, down: 0 },
    lateSeconds: 60,
    standIns: [],
    nodes: { busy: 2, idle: 0, draining: 1, down: 0 },
    inUse: 2,
    idle: 0,
    waitingSeconds: 80,
    arrivalSeconds: 20,
  });
  assert.match(offer, /^chrome, platform linux/);
  const ages = [lastPoll, healthSince, lastDelivery].map((time) =>
    Date.parse(status.time) - Date.parse(time)
  );
  assert.deepEqual(ages, [7000, 67_000, 67_000]);
  assert.deepEqual([lastHour, unowned.nodes.busy], [trigger.lastHour, 0]);
  assert.deepEqual(history.nodes, [...Array(58).fill(null), 2, 2]);
  assert.partialDeepStrictEqual(findings, [{ type: "unclaimed", effect: "blocks", count: 1 }]);
  assert.partialDeepStrictEqual(status.badTriggers, [{ name: "test/pool", polling: true }]);
  assert.match(status.badTriggers[0].error, /^spareNodes must be/);

  const docs = Deno.readTextFileSync(`${ROOT}docs/monitoring.md`);
  const fields = JSON.stringify(status).match(/(?<=[{,]")\w+(?=":)/g);
  assert.deepEqual(fields.filter((field) => !docs.includes(`\`${field}\``)), []);
});

Deno.test("the history keeps each minute's highest count for an hour, and shows what is not known", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerWithClock(grid.url);
  async function waitingAfter(...polls) {
    for (const [minute, count] of polls) {
      [scaler.clock.seconds, grid.answer] = [minute * 60, queueOf(count)];
      await scaler.metric(CHROME);
    }
    return (await statusOf(scaler)).grids[0].triggers[0].history.waiting;
  }
  const unknown = (minutes) => Array(minutes).fill(null);
  assert.deepEqual(await waitingAfter([0, 1], [0.3, 7], [0.6, 2], [1, 0], [3, 4]), [
    ...unknown(56),
    7,
    0,
    null,
    4,
  ]);
  assert.deepEqual(await waitingAfter([59, 5]), [7, 0, null, 4, ...unknown(55), 5]);
  assert.deepEqual(await waitingAfter([60, 2], [62, 1]), [4, ...unknown(55), 5, 2, null, 1]);
  scaler.clock.seconds = 120 * 60;
  assert.deepEqual(await waitingAfter(), [null, 1, ...unknown(58)]);
});

Deno.test("the page gives no all-clear and no old number when the scaler cannot tell", async () => {
  using grid = await fakeGrid(queueOf(3));
  await using scaler = await scalerWithClock(grid.url);
  const counts = async () =>
    (await statusOf(scaler)).grids.map(({ queued, triggers }) => [queued, triggers[0].metric]);
  assert.doesNotMatch(await pageOf(scaler), /sees nothing|scalerAddress/);
  scaler.clock.seconds = 120;
  assert.match(await pageOf(scaler), /No trigger is polling this scaler.*scalerAddress/);
  await scaler.metric(CHROME);
  assert.match(await pageOf(scaler), /still learning which triggers there are/);
  scaler.clock.seconds = 160;
  await scaler.metric(CHROME);
  assert.match(await pageOf(scaler), /may have waited longer than is shown/);
  assert.deepEqual(await counts(), [[3, 3]]);
  grid.answer = queueOf(0);
  await scaler.metric(CHROME);
  assert.match(await pageOf(scaler), /sees nothing that blocks tests/);
  scaler.clock.seconds = 230;
  assert.match(await pageOf(scaler), /No trigger has polled for 70 s/);

  grid.answer = queueOf(1, { browserName: "safari" });
  await scaler.metric(CHROME);
  assert.doesNotMatch(await pageOf(scaler), /sees nothing/);

  grid.answer = (response) => response.writeHead(503).end();
  await assert.rejects(scaler.metric(CHROME));
  assert.match(await pageOf(scaler), /503/);
  assert.doesNotMatch(await pageOf(scaler), /sees nothing/);
  assert.deepEqual(await counts(), [[undefined, undefined]]);

  grid.answer = queueOf(3);
  await scaler.metric(CHROME);
  scaler.clock.seconds = 600;
  assert.match(await pageOf(scaler), /Has stopped polling/);
  assert.doesNotMatch(await pageOf(scaler), /sees nothing|scalerAddress/);
  assert.deepEqual(await counts(), [[undefined, undefined]]);
});

Deno.test("no page shows a secret, or queries the Grid", async () => {
  using grid = await fakeGrid(
    queueOf(1, { browserName: "safari", "sauce:options": { accessKey: "hunter2" } }),
  );
  using refusing = await fakeGrid((response, { headers }) =>
    response.writeHead(401).end(headers.authorization)
  );
  const withSecrets = (url) => `${url.replace("//", "//admin:hunter2@")}?token=hunter2`;
  await using scaler = await runScaler({
    HTTP_ADDRESS: "127.0.0.1:0",
    WARM_UP: "0",
    SE_GRID_URL: withSecrets(grid.url),
  });
  await scaler.metric(CHROME, "own");
  await scaler.metric({ ...grid.chrome, username: "admin", password: "hunter2" }, "basic");
  await assert.rejects(scaler.metric({ url: withSecrets(refusing.url), accessToken: "hunter2" }, "refused"));
  await assert.rejects(scaler.metric({ url: "http://admin:hunter2@[/graphql" }, "bad"));

  const queries = grid.requests.length + refusing.requests.length;
  for (const path of ["/", "/status.json", "/metrics"]) {
    const text = await (await scaler.get(path)).text();
    assert.ok(text.includes(grid.url) && text.includes(refusing.url), path);
    for (const secret of ["hunter2", btoa("admin:hunter2")]) assert.ok(!text.includes(secret), path);
  }
  assert.equal(grid.requests.length + refusing.requests.length, queries);
});

Deno.test("a capability's value shows in no page, log or explain, unless it is plainly harmless", async () => {
  const secrets = (whose) => ({
    proxy: { httpProxy: `u:hunter2${whose}@proxy` },
    "acme:id": `hunter2${whose}`,
  });
  const own = { ...secrets("pool"), "acme:gpu": true };
  const pools = {
    chrome: { ...CHROME, capabilities: JSON.stringify(own) },
    firefox: { browserName: "firefox", capabilities: JSON.stringify(own) },
  };
  const requests = ["chrome", "firefox"].map((browserName) => ({
    browserName,
    ...secrets("test"),
    "acme:gpu": false,
  }));
  const response = sampleResponse(
    podsOf("firefox", 1, { browserName: "firefox", ...secrets("node") }, { busy: 1 }),
    [
      ...requests,
      { browserName: "firefox", ...own },
    ],
  );
  using grid = await fakeGrid(response);
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  for (scaler.clock.seconds of [0, 50, 100, 150, 200]) {
    for (const name in pools) await scaler.metric(pools[name], name);
    await pageOf(scaler);
  }
  const manifests = Object.entries(pools).map(([name, metadata]) => scaledJob(name, metadata));
  const outputs = [
    await pageOf(scaler),
    JSON.stringify(await statusOf(scaler)),
    JSON.stringify(scaler.logs()),
    (await explain(manifests, response)).stdout,
    (await explain(manifests, response, [])).stdout,
  ];
  for (const text of outputs) {
    assert.match(text, /acme:id has one value in the request and another in the trigger/);
    assert.match(text, /acme:gpu is false in the request and true in the trigger/);
    assert.match(text, /chrome, .*acme:id \(.*hidden\)/);
    assert.doesNotMatch(text, /hunter|httpProxy/);
  }
});

Deno.test("demo --serve shows a sample Grid with findings, waits, teams and pools of every health", async () => {
  await using demo = start([...launch(), "demo", "--serve"], { env: CLEAN });
  const url = await demo.ready("its address", () => demo.output.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0]);
  const { grids: [{ triggers, findings, lastHour, unowned }] } = await (await fetch(`${url}status.json`))
    .json();
  assert.ok(triggers.every(({ history }) => history.nodes.filter((count) => count !== null).length > 50));
  assert.deepEqual(findings.map(({ type }) => type).sort(), ["idle-nodes", "no-new-nodes", "unclaimed"]);
  const spot = triggers.find(({ resource }) => resource === "firefox-spot");
  assert.deepEqual([spot.lateSeconds > 0, spot.standIns], [true, ["selenium/firefox"]]);
  assert.deepEqual(new Set(triggers.map(({ health }) => health)), new Set(["sound", "late", "mending"]));
  assert.deepEqual(lastHour.tags.map(({ tag }) => tag), ["checkout", "search", "accounts"]);
  assert.ok(lastHour.p95WaitSeconds > lastHour.medianWaitSeconds && unowned.lastHour.tests > 0);
});
