// What the scaler makes of KEDA's calls: silence, edits, the warm-up, who carries a pool's number, and which triggers are one fleet.
import assert from "node:assert/strict";
import { ModelGrid } from "../model/grid.ts";
import { ModelScaler } from "../model/scaler.ts";
import { CHROME, FIREFOX, LINUX, TEAM, V140 } from "../support/steps.ts";

const STABLE = { ...CHROME, browserVersion: "stable" };
const JOB = "a-k8vl9-w2x7b";
const REPLICA = "a-7d9f8c6b54-w2x7b";

/** A Grid with one request for `stable`, and with one busy Node if it has a pod's name. */
function setUp({ pod, env = { WARM_UP: "0" } } = {}) {
  const grid = new ModelGrid();
  if (pod !== undefined) {
    grid.register({ ...LINUX, ...TEAM, "se:containerName": pod }, 1);
    grid.request(LINUX, 1e6, 0);
    grid.distribute(0);
  }
  grid.request(STABLE, 1, 0);
  const scaler = new ModelScaler(grid, env);
  const call = (second, name, scalerMetadata, method = "GetMetrics") =>
    scaler.call(method, { namespace: "test", name, scalerMetadata }, second);
  /** Polls a resource's triggers in turn, and gives their metrics. */
  const poll = (second, name, ...triggers) =>
    Array.fromAsync(triggers, async (trigger) => {
      const { demand } = await call(second, name, trigger);
      await call(second, name, trigger, "IsActive");
      return demand?.metric;
    });
  return { grid, roster: scaler.roster, call, poll };
}

Deno.test("a trigger is silent after 110 s, or 3.5 of its usual intervals, or 20 minutes", async () => {
  const cases = [
    [[0], 110],
    [[0, 30], 110],
    [[1000, 1030, 1130, 1230, 1530], 350],
    [[0, 100, 101], 350],
    [[
      0,
      600,
    ], 1200],
  ];
  for (const [seconds, silence] of cases) {
    const { call } = setUp();
    const [{ poller }] = await Array.fromAsync(seconds, (second) => call(second, "a", LINUX));
    const isSilent = (after) => poller.isSilent((seconds.at(-1) + after) * 1000);
    assert.deepEqual([isSilent(silence - 1), isSilent(silence)], [false, true], `${seconds}`);
  }
});

Deno.test("a silent trigger is forgotten after an hour, and its Grid with it", async () => {
  const { roster, poll } = setUp();
  await poll(1000, "a", LINUX);
  const known = (second) => [roster.entries(second * 1000).length, roster.fleets(second * 1000).length];
  assert.deepEqual([known(4599), known(4600)], [[1, 1], [0, 0]]);
  assert.deepEqual(await poll(4601, "a", LINUX), [1]);
});

Deno.test("a trigger replaces another in its second poll; IsActive and a repeated call begin none", async () => {
  const cases = [
    [[[10], [20]], 1],
    [[[10], [10]], 1],
    [[[10], [11, "IsActive"]], 2],
    [[[10], [12, "IsActive"]], 1],
    [[[10, "IsActive"], [11, "IsActive"]], 1],
    [[[10], [11]], 2, "down"],
    [[[10], [12]], 1, "down"],
  ];
  for (const [calls, left, down] of cases) {
    const { grid, roster, call, poll } = setUp();
    await poll(0, "a", LINUX);
    grid.down = down;
    for (const [second, method] of calls) await call(second, "a", V140, method);
    assert.equal(roster.entries(20_000).length, left, JSON.stringify(calls));
  }
});

Deno.test("the warm-up ends when all triggers have come round, at least 4 s later", async () => {
  const { call } = setUp({ env: {} });
  const steps = [[0, "a", 0], [3, "a", 0], [3, "b", 0], [4, "a", 0], [6, "b", 0], [6, "a", 0], [7, "b", 0]];
  // A pool that joins a warm fleet, or returns to one, starts no warm-up.
  steps.push([7, "a", 1], [8, "c", 0], [8, "a", 1], [100, "b", 0], [200, "a", 1], [400, "a", 0]);
  for (const [second, name, claimed] of steps) {
    const { demand } = await call(second, name, name === "a" ? LINUX : FIREFOX);
    assert.equal(demand.claimed, claimed, `${second} s`);
  }
});

Deno.test("one of a pool's triggers carries its number: at once for Jobs, and each for replicas", async () => {
  const cases = [[JOB, [2, 0], [0, 2]], ["", [2, 2], [0, 2]], [REPLICA, [2, 2], [2, 2]]];
  for (const [pod, first, later] of cases) {
    const { poll } = setUp({ pod });
    const rounds = await Array.fromAsync([0, 10, 20], (second) => poll(second, "a", FIREFOX, LINUX));
    // Only the second trigger has the pool's browser, so the first reads 0 until that has been heard.
    assert.deepEqual(rounds.slice(1), [later, later], pod);
    const again = setUp({ pod });
    assert.deepEqual(await again.poll(0, "a", LINUX, FIREFOX), first, pod);
  }
});

Deno.test("an edited trigger of Jobs does not yield to its predecessor, nor any to KEDA's number", async () => {
  for (const [before, second] of [[[0], 15], [[0, 5], 6]]) {
    const { poll } = setUp({ pod: JOB });
    for (const each of before) await poll(each, "a", CHROME);
    assert.deepEqual(await poll(second, "a", LINUX), [2]);
  }
  for (const [keda, fleet] of [[LINUX, FIREFOX], [FIREFOX, LINUX]]) {
    const { poll } = setUp({ pod: JOB });
    const triggers = [{ ...keda, counting: "keda" }, fleet];
    const rounds = await Array.fromAsync([0, 10, 20], (second) => poll(second, "a", ...triggers));
    assert.deepEqual(rounds[2], keda === LINUX ? [1, 1] : [0, 2]);
  }
});

Deno.test("a number passes on three polls after its carrier's last, or two if that was polled only once", async () => {
  // Of these two, LINUX carries the number.
  const cases = [[[[CHROME, LINUX], [CHROME, LINUX]], [0, 0, 2]], [[[CHROME], [CHROME], [LINUX]], [0, 2, 2]]];
  for (const [rounds, expected] of cases) {
    const { poll } = setUp({ pod: "" });
    for (const [i, triggers] of rounds.entries()) await poll(10 * i, "a", ...triggers);
    const metrics = await Array.fromAsync([30, 35, 40], (second) => poll(second, "a", CHROME));
    assert.deepEqual(metrics.flat(), expected);
  }
});

Deno.test("a trigger whose call is still unanswered is neither silent nor replaced", async () => {
  const { roster, poll } = setUp();
  await poll(0, "a", LINUX);
  const [{ poller }] = roster.entries(0);
  poller.hear("GetMetrics", 10_000);
  for (const second of [200, 210]) await poll(second, "a", V140);
  assert.deepEqual([poller.isSilent(210_000), roster.entries(210_000).length], [false, 2]);
});

Deno.test("triggers with other credentials are rivals once they have seen the same Node", async () => {
  const { grid, roster, poll } = setUp();
  const pinned = (second) => poll(second, "b", { ...V140, accessToken: "other" });
  await poll(0, "a", LINUX);
  assert.deepEqual([await pinned(1), await pinned(2)], [[1], [1]]);
  grid.register(FIREFOX, 1);
  await pinned(3);
  await poll(4, "a", LINUX);
  assert.deepEqual([await pinned(5), await poll(5, "a", LINUX)], [[0], [1]]);
  assert.deepEqual([await pinned(100), await pinned(115)], [[0], [1]]);
  await pinned(3700);
  assert.deepEqual(roster.fleets(3_700_000).map(({ triggers }) => triggers.size), [1]);
});

Deno.test("a pool's past outlives an edit, and goes with its last trigger", async () => {
  const { grid, roster, poll } = setUp({ pod: JOB });
  await poll(0, "b", FIREFOX);
  await poll(0, "a", LINUX);
  grid.nodes.clear();
  for (const second of [10, 20]) await poll(second, "a", CHROME);
  const kinds = () =>
    roster.fleets(0)[0].records.values().map(({ plan }) => plan.past.ownership.namedKind).toArray();
  assert.deepEqual(kinds(), [undefined, "job"]);
  for (const second of [3000, 3700]) await poll(second, "b", FIREFOX);
  assert.deepEqual(kinds(), [undefined]);
});

Deno.test("a late pool starts afresh when it is edited, or comes back from silence", async () => {
  for (
    const [second, trigger, state] of [[80, LINUX, "late"], [80, CHROME, "sound"], [200, LINUX, "sound"]]
  ) {
    const { roster, poll } = setUp();
    for (const each of [0, 30, 60]) await poll(each, "a", LINUX);
    await poll(second, "a", trigger);
    assert.equal(roster.fleets(0)[0].latest.plan.pools[0].past.health.state, state);
  }
});

Deno.test("triggers with a token each are one fleet, in which each pool has one record", async () => {
  const { roster, poll } = setUp({ pod: JOB });
  for (const second of [0, 10]) {
    for (const name of ["a", "b", "c"]) await poll(second, name, { ...LINUX, accessToken: name });
  }
  assert.deepEqual(roster.fleets(10_000).map(({ records }) => records.size), [3]);
});

Deno.test("only the 200 triggers that fell silent last are kept", async () => {
  const { roster, poll } = setUp();
  for (let i = 0; i < 210; i++) await poll(i / 10, `pool-${i}`, LINUX);
  const names = roster.entries(200_000).map(({ poller }) => poller.name);
  assert.deepEqual([names.length, names[0]], [200, "pool-10"]);
});
