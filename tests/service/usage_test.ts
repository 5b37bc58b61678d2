import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { CHROME, fakeGrid } from "../support/grid.ts";
import { cli, runScaler } from "../support/scaler.ts";

const TAGGED = { WARM_UP: "0", USAGE_TAG: " se:team " };

/** A Node whose sessions have these ids. An id such as `web#1` is of the team `web`. */
const nodeWith = (ids, stereotype = CHROME) => ({
  stereotype,
  slots: Math.max(1, ids.length),
  sessions: ids.map((id) => ({ id, capabilities: { "se:team": id.split("#").at(-2) } })),
});

/** A real scaler with one pool for Chrome, whose `at` moves the clock, sets what the Grid shows, and polls. */
async function scalerOn(grid, env = TAGGED) {
  const scaler = await scalerWithClock(grid.url, env);
  return Object.assign(scaler, {
    at(seconds, queued, ...nodes) {
      scaler.clock.seconds = seconds;
      grid.answer = sampleResponse(nodes, Array(queued).fill(CHROME));
      return scaler.metric(CHROME);
    },
    values: async (name) => (await scaler.series(name)).map((line) => Number(line.split(" ").at(-1))),
    /** The count and the sum of the waits, and the abandoned requests. */
    async waits() {
      const names = ["queue_wait_seconds_count", "queue_wait_seconds_sum", "abandoned_requests_total"];
      return (await Promise.all(names.map(scaler.values))).flat();
    },
    status: async () => (await (await scaler.get("/status.json")).json()).grids[0],
  });
}

Deno.test("the Grid is asked for sessions' ids only for the pages, and for capabilities only for a tag", async () => {
  using grid = await fakeGrid(sampleResponse([], []));
  async function askedWith(env, metadata) {
    await using scaler = await runScaler(env);
    await scaler.metric({ ...grid.chrome, ...metadata });
    return /sessions \{ (.*?) \}/.exec(grid.requests.at(-1).body)?.[1];
  }
  const pages = { HTTP_ADDRESS: "127.0.0.1:0" };
  assert.equal(await askedWith({}), undefined);
  assert.equal(await askedWith({ USAGE_TAG: "se:team" }), undefined);
  assert.equal(await askedWith({}, { spareNodes: "auto" }), "id");
  assert.equal(await askedWith(pages), "id");
  assert.equal(await askedWith({ ...pages, USAGE_TAG: "se:team" }), "id capabilities");
  assert.match(
    (await cli(["--usage-tag", "se:team=web"])).stderr,
    /--usage-tag must be the name of one capability/,
  );
});

Deno.test("each test's wait is observed once, and a pool has no series before its first", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOn(grid);
  await scaler.at(0, 0, nodeWith(["running before"]));
  await scaler.at(10, 2, nodeWith(["running before"]));
  assert.deepEqual(await scaler.waits(), []);
  await scaler.at(40, 1, nodeWith(["reserved"]));
  await scaler.at(50, 1, nodeWith(["a"]));
  assert.deepEqual(await scaler.waits(), [1, 40, 0]);
  // The third test came and started between two polls.
  await scaler.at(60, 0, nodeWith(["a", "b", "c"]));
  assert.deepEqual(await scaler.values("queue_wait_seconds_bucket"), [1, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3]);
  // The Distributor restarts, and for a while lists no Node.
  await scaler.at(70, 0);
  await scaler.at(130, 0, nodeWith(["a", "b", "c"]));
  assert.deepEqual(await scaler.waits(), [3, 90, 0]);

  const lastHour = async () => (await scaler.status()).triggers[0].lastHour;
  assert.partialDeepStrictEqual(await lastHour(), { tests: 3, medianWaitSeconds: 38, p95WaitSeconds: 58 });
  assert.match(await (await scaler.get("/")).text(), /Median wait <b>38 s<\/b>, p95 <b>58 s<\/b>/);
  await scaler.at(3700, 0, nodeWith(["began while nothing polled"]));
  assert.deepEqual(
    [await lastHour(), await scaler.waits()],
    [{ tests: 0, abandoned: 0, tags: [] }, [
      3,
      90,
      0,
    ]],
  );
});

Deno.test("a request that the Grid hides, or that outlasts a failure, keeps its age; one that stays away is abandoned", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOn(grid);
  await scaler.at(0, 0);
  await scaler.at(10, 3);
  await scaler.at(20, 0);
  await scaler.at(30, 3);
  grid.answer = "not JSON";
  await assert.rejects(scaler.metric(CHROME));
  await scaler.at(200, 3);
  await scaler.at(210, 0);
  await scaler.at(220, 0, nodeWith(["a"]));
  assert.deepEqual(await scaler.waits(), [1, 210, 0]);
  await scaler.at(240, 0, nodeWith(["a"]));
  assert.deepEqual(await scaler.waits(), [1, 210, 2]);
});

Deno.test("session time adds up by tag, in a pool and outside, and a tag stays text", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOn(grid);
  const nodes = [
    nodeWith(["web#1", "web #2", "untagged", '<i>"\\\n}#1']),
    nodeWith([]),
    nodeWith(["web#3"], { browserName: "safari" }),
  ];
  for (const seconds of [0, 10, 20]) await scaler.at(seconds, 0, ...nodes);
  const pool = 'namespace="test",name="pool",metric_name="selenium-grid-chrome"';
  assert.deepEqual(await scaler.series("session_seconds_total"), [
    `session_seconds_total{${pool},tag="web"} 40`,
    `session_seconds_total{${pool},tag="(none)"} 20`,
    String.raw`session_seconds_total{${pool},tag="<i>\"\\\\u000a}"} 20`,
    `session_seconds_total{grid="${grid.url}",tag="web"} 20`,
  ]);
  assert.deepEqual(await scaler.values("node_seconds_total"), [20, 20, 0, 0]);
  assert.deepEqual(await scaler.values("unowned_node_seconds_total"), [20, 0, 0, 0]);
  const { lastHour, triggers } = await scaler.status();
  assert.deepEqual(
    [lastHour.tags[0], triggers[0].lastHour.idleShare],
    [{
      tag: "web",
      seconds: 60,
      share: 0.6,
    }, 0.5],
  );
  const page = await (await scaler.get("/")).text();
  assert.ok(page.includes("&#60;i&#62;&#34;") && !page.includes("<i>"));
});

Deno.test("a pool keeps 100 tags, loses no time beyond those, and makes room after a day", async () => {
  using grid = await fakeGrid();
  await using scaler = await scalerOn(grid);
  const many = nodeWith(Array.from({ length: 130 }, (_, i) => `run-${i}#1`));
  for (const seconds of [0, 10]) await scaler.at(seconds, 0, many);
  const series = await scaler.series("session_seconds_total");
  assert.equal(series.length, 101);
  assert.match(series.at(-1), /tag="\(other\)"\} 300$/);
  for (let seconds = 3000; seconds <= 90_000; seconds += 3000) await scaler.at(seconds, 0);
  await scaler.at(90_010, 0, nodeWith(["web#1"]));
  assert.match((await scaler.series("session_seconds_total")).join(), /^[^ ]*tag="web"\} 10$/);
});
