import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { arrivalTime } from "../../src/counting/offer/pace.ts";
import { headline, OTHERS, TUNED } from "../bench/waiting.ts";
import { AUTO, measure, NO_SPARES } from "../model/setups.ts";
import { LEAD, World } from "../model/world.ts";
import { demandsOf } from "../support/data.ts";

const CHROME = { browserName: "chrome" };
const OFF = { includeOngoingSessions: "false" };

function answer(keys, { busy = 0, idle = 0, queued = 0, slots = 1 }) {
  const nodes = [...Array(busy).fill(slots), ...Array(idle).fill(0)].map((busy) => ({
    stereotype: CHROME,
    slots,
    busy,
  }));
  const { metric, active } =
    demandsOf(sampleResponse(nodes, Array(queued).fill(CHROME)), [{ ...CHROME, ...keys }])[0];
  return [metric, active];
}

Deno.test("spareNodes keeps so many idle while the pool has work, and none when it has not", () => {
  const cases = [
    [{ spareNodes: "2" }, {}, [0, false]],
    [{ spareNodes: "2" }, { idle: 2 }, [0, false]],
    [{ spareNodes: "2" }, { queued: 1 }, [3, true]],
    [{ spareNodes: "2" }, { busy: 3, idle: 1 }, [5, true]],
    [{ spareNodes: "2" }, { busy: 3, idle: 4 }, [5, true]],
    [{ spareNodes: "2" }, { busy: 1, idle: 2, queued: 3 }, [6, true]],
    [{ spareNodes: "2" }, { busy: 1, queued: 5, slots: 4 }, [5, true]],
    [{ spareNodes: " 25 % " }, { busy: 4, queued: 1 }, [7, true]],
    [{ spareNodes: "2", ...OFF }, { busy: 3, idle: 1 }, [1, true]],
    [{ spareNodes: "2", ...OFF }, { busy: 3, idle: 2 }, [0, false]],
    [{ spareNodes: "2", ...OFF, activationThreshold: "1" }, { queued: 1 }, [3, false]],
    [{ spareNodes: "Auto" }, { busy: 3, queued: 20 }, [23, true]],
    [{ spareNodes: "2", counting: "keda" }, { busy: 3 }, [3, true]],
  ];
  for (const [keys, grid, expected] of cases) {
    assert.deepEqual(answer(keys, grid), expected, JSON.stringify([keys, grid]));
  }
});

// The model's clock is virtual, so these are results and not speeds.
Deno.test("auto: tests wait a fifth as long as on the chart's defaults for a tenth more Node time, with lingering pods too", async () => {
  const { gain, cost } = await headline(Object.values(TUNED), 30, 8);
  assert.ok(gain >= 5 && cost <= 1.1, `${[gain, cost]}`);
});

const STRATEGIES = [{ strategy: "default" }, { strategy: "accurate", keys: OFF }];
const suite = (threads, tests, more) => ({
  threads,
  tests,
  seconds: [20, 60],
  capabilities: CHROME,
  ...more,
});

/** Gives the model, and the spares asked for in each call as pairs of a time and a number. */
function worldOf({ keys, ...pool }, suites, more) {
  const metadata = { ...CHROME, spareNodes: "auto", ...keys };
  const spares = [];
  const onAnswer = (_, { demand }, { now }) => spares.push([now - LEAD, demand.spare]);
  const pools = [{
    name: "chrome",
    metadata,
    image: CHROME,
    interval: 5,
    untilReady: true,
    max: 1000,
    ...pool,
  }];
  const most = (from = 0, to = Infinity) =>
    Math.max(0, ...spares.filter(([at]) => at >= from && at < to).map(([, spare]) => spare));
  return Object.assign(new World({ seed: 3, pools, suites, onAnswer, ...more }), { most });
}

Deno.test("auto asks for nothing on a single burst, nor on the next one, nor on one beyond the maximum", async () => {
  for (const pool of [...STRATEGIES, { max: 8 }, { kind: "replica" }, { slots: 4 }]) {
    const world = await worldOf(pool, [suite(20, 1), suite(30, 1, { start: 400 })]).run();
    assert.equal(world.most(), 0, JSON.stringify(pool));
  }
});

Deno.test("auto follows the load up and down, and ends at none", async () => {
  for (const pool of STRATEGIES) {
    const world = await worldOf(pool, [suite(4, 45), suite(40, 8, { start: 500 })]).run(60);
    const [low, high, lowAgain] = [world.most(200, 500), world.most(600, 800), world.most(1300, 1600)];
    assert.ok(low > 0 && lowAgain > 0 && high > 3 * Math.max(low, lowAgain), `${[low, high, lowAgain]}`);
    assert.equal(world.most(world.figures().suiteTime + 1), 0);
  }
});

Deno.test("auto shortens the wait on Nodes with several slots, and on a Deployment whose load varies", async () => {
  const cases = [
    [{ slots: 4 }, suite(20, 8)],
    [{ kind: "replica" }, suite(300, 1, { spread: 1500 })],
    [{
      kind: "replica",
      slots: 2,
    }, suite(600, 1, { spread: 1500 })],
  ];
  for (const [pool, tests] of cases) {
    const waits = { auto: 0, 0: 0 };
    for (const [seed, spareNodes] of [1, 2, 3, 4].flatMap((seed) => [[seed, "auto"], [seed, "0"]])) {
      waits[spareNodes] +=
        (await worldOf({ ...pool, keys: { spareNodes } }, [tests], { seed }).run()).figures().meanWait;
    }
    assert.ok(waits.auto < waits[0], JSON.stringify([pool, waits]));
  }
});

Deno.test("auto keeps no spares for replicas that each go straight on to the next test", async () => {
  assert.equal((await worldOf({ kind: "replica" }, [suite(4, 20)]).run()).most(), 0);
});

Deno.test("auto is bounded when Nodes stop coming, when the scaler restarts, and with two instances", async () => {
  const mishaps = [
    [(world) => world.at(LEAD + 150, () => world.pools[0].pending = 1e6)],
    [(world) => [100, 160, 170].forEach((at) => world.at(LEAD + at, () => world.scalers[0].restart()))],
    [() => {}, 2],
  ];
  for (const pool of STRATEGIES) {
    for (const [plant, instances] of mishaps) {
      const world = worldOf(pool, [suite(20, 8)], { instances });
      plant(world);
      await world.run();
      assert.ok(world.most() > 0 && world.most() <= 50);
      assert.ok(world.figures().unusedPods <= 70, `${world.figures().unusedPods} unused`);
    }
  }
});

Deno.test("counted until the last spare has gone, auto costs under 3 times no spares at worst, and 1.25 in waves", async () => {
  for (
    const [name, most] of [
      ["36 threads of two 5-15 s tests", 3],
      ["waves of tests beside one stuck session", 1.25],
    ]
  ) {
    const [none, auto] = [
      await measure(OTHERS[name], NO_SPARES, 3),
      await measure(OTHERS[name], AUTO, 3),
    ];
    assert.ok(
      auto.nodeTime > none.nodeTime && auto.nodeTime < most * none.nodeTime,
      `${name}: ${auto.nodeTime / none.nodeTime}`,
    );
  }
});

Deno.test("waiting at a maximum is not a Node's arrival time", async () => {
  const world = await worldOf({ max: 3, pending: 8, registering: 7 }, [suite(8, 6)]).run(0);
  const [{ plan }] = world.scalers[0].roster.fleets(world.now * 1000)[0].records.values();
  assert.equal(arrivalTime(plan.past.deliveries.pace), 15_000);
});

Deno.test("a pinned pool's spares give plain tests back within three minutes of their own pool's return", async () => {
  const pool = (name, browserVersion, keys) => ({
    name,
    metadata: { ...CHROME, spareNodes: "auto", ...keys },
    image: { ...CHROME, browserVersion },
    interval: 5,
    idleDrain: 60,
  });
  const pools = [pool("plain", "141.0"), pool("pinned", "140.0", { browserVersion: "140.0" })];
  const pause = (second, paused) => [second, ({ pools }) => pools[0].paused = paused];
  for (let seed = 0; seed < 5; seed++) {
    const world = await new World({
      seed,
      pools,
      suites: [suite(10, 30)],
      events: [pause(100, true), pause(500, false)],
    }).run();
    const versions = (from, to) =>
      world.requests.filter(({ asked }) => asked > LEAD + from && asked < LEAD + to).map(({ node }) =>
        node.read[0].version
      );
    assert.deepEqual(new Set(versions(300, 500)), new Set(["140.0"]));
    const later = versions(680, 900);
    assert.ok(
      later.length > 30 && later.filter((version) => version === "141.0").length >= 0.9 * later.length,
      `${later}`,
    );
  }
});
