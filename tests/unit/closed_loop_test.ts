// The promises of fleet counting, over random worlds in the closed-loop model. A failure names its seed.
import assert from "node:assert/strict";
import { canRun, randomFleet, troubledFleet } from "../model/fleets.ts";
import { LEAD, World } from "../model/world.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 40);
const CHROME = { browserName: "chrome" };
const STOCK = { ...CHROME, browserVersion: "131.0", platformName: "linux" };
const ACCURATE = {
  strategy: "accurate",
  untilReady: true,
  metadata: { ...CHROME, includeOngoingSessions: "false" },
};

/** What may befall the scaler while tests run, as options of the model. */
const TROUBLES = {
  "a steady scaler": () => ({}),
  "a restart every 100 s": (seed) => ({
    events: [0, 100, 200, 300, 400].map((at) => [at + seed % 100, ({ scalers }) => scalers[0].restart()]),
  }),
  "two scaler instances": () => ({ instances: 2 }),
  "edits": (seed) => ({
    events: [[
      seed * 7 % 300,
      ({ pools }) =>
        pools.forEach((pool) => pool.metadata = { ...pool.metadata, sessionBrowserName: "other" }),
    ]],
  }),
  "a deleted pool": (seed) => ({ events: [[seed * 7 % 110, ({ pools }) => pools[0].paused = true]] }),
};

function nothingKilled(pool, { metric, active }, { now, scalers }) {
  if (pool.kind !== "replica" || pool.busyNodes === 0) return;
  // In the warm-up, a Deployment that is not named as its ScaledObject is relies on KEDA's cooldown.
  const isWarmingUp = scalers.some(({ roster }) => roster.fleets(now * 1000)[0]?.latest?.warmingUp);
  assert.ok(
    (active || (isWarmingUp && pool.deployment !== pool.name)) && metric >= pool.busyNodes,
    `${pool.name} reads ${metric} with ${pool.busyNodes} busy at ${now} s`,
  );
}

for (const [name, trouble] of Object.entries(TROUBLES)) {
  Deno.test(`nothing stranded or killed: random fleets with ${name}`, async () => {
    let ran = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const world = new World({ ...randomFleet(seed), ...trouble(seed), onPoll: nothingKilled });
      await world.run().catch((error) => assert.fail(`seed ${seed}: ${error.message}`));
      for (const { capabilities, started } of world.requests) {
        const pool = world.pools.find((pool) => !pool.paused && canRun(pool, capabilities));
        assert.ok(
          started || !pool,
          `seed ${seed}: ${JSON.stringify(capabilities)} waited in vain for ${pool?.name}`,
        );
        if (started) ran++;
      }
    }
    assert.ok(ran > SEEDS * 5);
  });
}

Deno.test("nothing twice: while no pool is late, sound Jobs that are known to run a test are one for each test", async () => {
  let ran = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const fleet = randomFleet(seed);
    // Each pool's trigger says all that its Nodes register, so that nothing is a guess.
    const pools = [...fleet.pools, { ...fleet.pools[0], name: "twin" }].map(({ name, image, tag }) => {
      const { browserName, browserVersion, platformName } = image = {
        ...image,
        browserVersion: image.browserVersion || "1",
        platformName: "linux",
      };
      const metadata = { browserName, browserVersion, platformName, capabilities: JSON.stringify(tag) };
      return { name, image, tag, metadata, interval: 20 };
    });
    // With two kinds of request, the Grid may give one of them the Nodes that were started for the other.
    const suites = fleet.suites.slice(0, 1).map((suite) => ({
      ...suite,
      tests: 1,
      seconds: [900, 900],
      start: 0,
      spread: 0,
    }));
    const world = await new World({ seed, pools, suites }).run();
    const started = world.requests.filter(({ started }) => started).length;
    assert.equal(world.pools.flatMap(({ history }) => history).length, started, `seed ${seed}`);
    ran += started;
  }
  assert.ok(ran > SEEDS * 2);
});

Deno.test("no runaway: requests that no Node can run cost each pool one batch, and a Node every four minutes", async () => {
  let tried = 0;
  for (let seed = 0; seed < SEEDS * 4; seed++) {
    const fleet = randomFleet(seed);
    const pools = fleet.pools.filter(({ strategy }) => strategy !== "eager")
      .map((pool) => ({ ...pool, metadata: { ...pool.metadata, spareNodes: "" } }));
    const suites = fleet.suites.filter(({ capabilities }) =>
      !pools.some((pool) => canRun(pool, capabilities))
    );
    if (suites.length === 0) continue;
    const world = await new World({ ...fleet, pools, suites }).run();
    const batch = suites.reduce((sum, { threads }) => sum + threads, 0);
    const looks = Math.ceil(world.figures().suiteTime / 240);
    for (const { name, history } of world.pools) {
      // A pool also counts the busy static Nodes that it describes, until a Node of its own comes.
      const most = batch + looks + fleet.statics.length;
      assert.ok(history.length <= most, `seed ${seed}: ${name} started ${history.length} for ${batch}`);
      tried += Number(history.length > 0);
    }
  }
  assert.ok(tried > 5);
});

// A test that starts a moment sooner may meet a mishap that it would have missed, so single worlds can go either way.
Deno.test("never worse than KEDA: in troubled worlds far fewer tests are lost, and more only seldom", async () => {
  const [totals, worse] = [{ fleet: 0, keda: 0 }, []];
  for (let seed = 0; seed < SEEDS * 2; seed++) {
    const lost = {};
    for (const COUNTING in totals) {
      const world = await new World({ ...troubledFleet(seed), env: { COUNTING } }).run();
      totals[COUNTING] += lost[COUNTING] = world.figures().failed;
    }
    if (lost.fleet > lost.keda) worse.push({ seed, ...lost });
  }
  const context = JSON.stringify({ totals, worse });
  assert.ok(totals.fleet < 0.75 * totals.keda, context);
  assert.ok(worse.length <= SEEDS * 2 / 50 && worse.every(({ fleet, keda }) => fleet - keda <= 10), context);
});

const burst = (threads, capabilities = CHROME, more) => ({
  threads,
  tests: 1,
  seconds: [20, 60],
  capabilities,
  ...more,
});
const chrome = (more) => ({ name: "chrome", metadata: CHROME, image: STOCK, ...more });
const run = (pools, suites, more) => new World({ seed: 1, pools, suites, ...more }).run();

Deno.test("none to spare: a trigger that names only its browser starts a Job for each test", async () => {
  for (const strategy of [{}, ACCURATE]) {
    for (const interval of [5, 30]) {
      const world = await run([chrome({ ...strategy, interval })], [{ ...burst(20), tests: 5 }]);
      assert.deepEqual([world.pools[0].history.length, world.figures().failed], [100, 0]);
    }
  }
});

Deno.test("Jobs that bring another browser than their trigger names cost one batch, and one Node to look", async () => {
  const world = await run([chrome({ ...ACCURATE, image: { browserName: "firefox" } })], [burst(5)]);
  assert.equal(world.pools[0].history.length, 6);
});

Deno.test("accurate with ongoing sessions counted makes no Jobs without end", async () => {
  const world = await run(
    [chrome({ strategy: "accurate", untilReady: true })],
    [burst(5, CHROME, { seconds: [900, 900] })],
  );
  assert.ok(world.pools[0].history.length <= 10, `${world.pools[0].history.length} Jobs`);
});

Deno.test("a static Node that looks like the pool's delays other requests, but strands none", async () => {
  const statics = [{ stereotype: { ...STOCK, platformName: "Windows 11" }, slots: 1 }];
  const world = await run([chrome(ACCURATE)], [burst(6, STOCK)], { statics });
  assert.deepEqual([world.pools[0].history.length, world.figures().failed], [6, 0]);
});

Deno.test("one more request beside 20 busy replicas gets past the HPA's tolerance", async () => {
  const suites = [burst(20, CHROME, { seconds: [2000, 2000] }), burst(1, CHROME, { start: 600 })];
  const failed = async (counting) => {
    const pool = chrome({ kind: "replica", metadata: { ...STOCK, counting } });
    return (await run([pool], suites.map((suite) => ({ ...suite, capabilities: STOCK })))).figures().failed;
  };
  assert.deepEqual([await failed("fleet"), await failed("keda")], [0, 1]);
});

Deno.test("a pool's new image is tried once its trigger is edited, or ten minutes after its last Node", async () => {
  const pinned = { ...CHROME, browserVersion: "132.0" };
  for (const [start, metadata] of [[200, { ...CHROME, platformName: "linux" }], [800, CHROME]]) {
    const world = new World({ seed: 1, pools: [chrome()], suites: [burst(2), burst(3, pinned, { start })] });
    world.at(LEAD + 150, () => Object.assign(world.pools[0], { metadata, image: { ...STOCK, ...pinned } }));
    await world.run();
    assert.ok(world.requests.every(({ asked, started }) => started - asked < 60));
  }
});

Deno.test("a pool that polls every five minutes gets its requests, beside one that polls often", async () => {
  const pools = [chrome({ interval: 300 }), chrome({ name: "pinned", interval: 5, metadata: STOCK })];
  const world = new World({ seed: 1, pools, suites: [] });
  const start = 900 + world.pools[0].phase - 150;
  world.at(start, () => world.requests.push(world.grid.request(CHROME, 10, start, () => {})));
  await world.run(1300);
  // It is late by the time that it polls, so it is asked for one Node more.
  assert.deepEqual(world.pools.map(({ history }) => history.length), [2, 0]);
});

Deno.test("a restart of one scaler or of two in turn delays a request by at most 15 s, and starts none twice", async () => {
  const restart = (second, i) => [second, ({ scalers }) => scalers[i].restart()];
  const ways = [[1, [restart(100, 0)]], [2, [restart(100, 0)]], [2, [restart(100, 0), restart(115, 1)]]];
  const pools = [chrome({ interval: 5 }), chrome({ name: "pinned", interval: 5, metadata: STOCK })];
  for (const [instances, events] of ways) {
    const delays = [];
    for (let seed = 0; seed < SEEDS; seed++) {
      // KEDA's rule gives such a request to neither pool, and the Grid would run it on both.
      const suites = [burst(3, { ...CHROME, browserVersion: "stable" }, { start: 95 + seed % 30 })];
      const world = await run(pools, suites, { seed, instances, events });
      assert.deepEqual(world.pools.map(({ history }) => history.length), [3, 0], `seed ${seed}`);
      delays.push(world.pools[0].history.at(-1).created - world.requests[0].asked);
    }
    // A new instance that misses both calls of a poll warms up one poll later.
    assert.ok(
      delays.filter((delay) => delay > 15).length <= SEEDS / 50 && Math.max(...delays) <= 25,
      `${delays}`,
    );
  }
});
