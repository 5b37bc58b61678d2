// The promises of fleet counting, in the closed-loop model. A failure names its seed.
import assert from "node:assert/strict";
import { canRun, randomFleet } from "../model/fleets.ts";
import { LEAD, World } from "../model/world.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 40);
const CHROME = { browserName: "chrome" };
const STOCK = { ...CHROME, browserVersion: "131.0", platformName: "linux" };
const ACCURATE = {
  strategy: "accurate",
  untilReady: true,
  metadata: { ...CHROME, includeOngoingSessions: "false" },
};

/** What may befall the scaler while tests run. Each gives the model's options, and plants its events. */
const MISHAPS = {
  "a steady scaler": {},
  "restarts": {
    plant(world) {
      // Each costs a warm-up. A scaler that never got through one would give only KEDA's requests a Node.
      const first = world.random.between(LEAD, LEAD + 200);
      for (const at of [first, first + 300, first + 600]) world.at(at, () => world.scalers[0].restart());
    },
  },
  "two replicas": { replicas: 2 },
  "edits": {
    plant(world) {
      for (const pool of world.pools) {
        world.at(
          world.random.between(LEAD, 400),
          () => pool.metadata = { ...pool.metadata, sessionBrowserName: "other" },
        );
      }
    },
  },
  "a deleted pool": {
    plant: (world) => world.at(world.random.between(LEAD, 200), () => world.pools[0].deleted = true),
  },
};

function nothingKilled(pool, { demand }, { now }) {
  if (pool.kind !== "replica") return;
  assert.ok(
    demand.metric >= pool.busyNodes,
    `${pool.name} reads ${demand.metric} with ${pool.busyNodes} busy at ${now} s`,
  );
  assert.ok(demand.active || pool.busyNodes === 0);
}

function nothingTwice({ fleet: { latest: { plan, pools } } }, { grid }) {
  // An edited trigger shares with its predecessor for one poll.
  if (new Set(pools.keys().map(({ label }) => label.name)).size < pools.size) return;
  const sum = (part) => plan.pools.reduce((total, pool) => total + part(pool), 0);
  assert.ok(sum(({ demand }) => demand.claimed) <= grid.queue.length);
  assert.ok(sum(({ census }) => Object.values(census.states).reduce((a, b) => a + b)) <= grid.nodes.size);
}

for (const [name, { replicas, plant }] of Object.entries(MISHAPS)) {
  Deno.test(`nothing stranded, killed or counted twice: random fleets with ${name}`, async () => {
    let ran = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const onAnswer = (
        pool,
        answer,
        world,
      ) => (nothingKilled(pool, answer, world), nothingTwice(answer, world));
      const world = new World({ ...randomFleet(seed), replicas, onAnswer });
      plant?.(world);
      await world.run().catch((error) => assert.fail(`seed ${seed}: ${error.message}`));
      for (const { capabilities, started } of world.requests) {
        const pool = world.pools.find((pool) => !pool.deleted && canRun(pool, capabilities));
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

Deno.test("no runaway: requests that no Node can run cost each pool at most one batch", async () => {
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
    for (const { name, history } of world.pools) {
      // A pool also counts the busy static Nodes that it describes, until a Node of its own comes.
      assert.ok(
        history.length <= batch + fleet.statics.length,
        `seed ${seed}: ${name} started ${history.length} for ${batch}`,
      );
      tried += Number(history.length > 0);
    }
  }
  assert.ok(tried > 5);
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

Deno.test("Jobs that bring another browser than their trigger names are not started again", async () => {
  const world = await run([chrome({ ...ACCURATE, image: { browserName: "firefox" } })], [burst(5)]);
  assert.equal(world.pools[0].history.length, 5);
});

Deno.test("accurate with ongoing sessions counted makes no Jobs without end", async () => {
  const world = await run([chrome({ strategy: "accurate", untilReady: true })], [
    burst(5, CHROME, { seconds: [900, 900] }),
  ]);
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
  assert.deepEqual(world.pools.map(({ history }) => history.length), [1, 0]);
});
