// What safety costs while nothing is broken, and how a pool that failed gets its work back. Each loop is one of a kind.
import assert from "node:assert/strict";
import { bothCountings, onceLearnt } from "../model/compare.ts";
import { soundFleet } from "../model/fleets.ts";
import {
  change,
  long,
  PLAIN,
  pool,
  recommended,
  replicas,
  short,
  TAGGED,
  TEAM,
  version,
} from "../model/loops.ts";
import { LEAD, World } from "../model/world.ts";
import { sum } from "../support/usage.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 4);
const FIRST = { ...PLAIN, priority: "1" };
const bursts = [0, 1, 2, 3, 4].map((i) => short(20, PLAIN, 1200 * i));
const podsOf = ({ pools }, from = -LEAD, to = Infinity) =>
  pools.map(({ history }) =>
    history.filter(({ created }) => created >= LEAD + from && created < LEAD + to).length
  );
const asked = ({ requests }, from, to) =>
  requests.filter(({ asked }) => asked >= LEAD + from && asked < LEAD + to);

/** Checks a world for each seed. No test may be lost in any. `states` has each change of the first pool's health. */
function loop(name, options, check, seeds = SEEDS) {
  Deno.test(name, async (t) => {
    for (let seed = 0; seed < seeds; seed++) {
      const states = [];
      const world = new World({ seed, ...options instanceof Function ? options(seed) : options });
      world.scalers[0].events.on("plan", ({ plan: { plan, pools } }) => {
        const { past } = plan.pools[pools.findIndex(({ pool }) => pool.name === world.pools[0].name)] ?? {};
        if (past && past.health.state !== states.at(-1)?.state) {
          states.push({ ...past.health, at: world.now - LEAD });
        }
      });
      await world.run();
      try {
        assert.equal(world.figures().failed, 0);
        check(world, states);
      } catch (cause) {
        throw new Error(`${t.name}, seed ${seed}: pods ${podsOf(world)}; ${JSON.stringify(states)}`, {
          cause,
        });
      }
    }
  });
}

for (const [naming, prefix] of [["as", "v"], ["unlike", "nodes"]]) {
  loop(
    `five Deployments in five namespaces, named ${naming} their ScaledObjects, count only their own replicas`,
    {
      pools: [0, 1, 2, 3, 4].map((i) =>
        replicas(`v${i}`, version(`13${i}.0`), { namespace: `team-${i}`, deployment: prefix + i })
      ),
      suites: [0, 1, 2, 3, 4].map((i) => long(5, version(`13${i}.0`), 120 * i)),
      events: [[300, ({ scalers }) => scalers[0].restart()]],
    },
    (world) => assert.deepEqual(podsOf(world), [5, 5, 5, 5, 5]),
  );
}

for (const metadata of [version("139.0"), PLAIN]) {
  loop(
    `after a restart, a ScaledJob for ${
      metadata.browserVersion ?? "any version"
    } starts no Jobs for a Deployment's Nodes`,
    (seed) => ({
      pools: [replicas("busy", version("140.0")), pool("jobs", metadata)],
      suites: [{ ...long(30, version("140.0")), seconds: [400, 400] }],
      events: [[250 + seed, ({ scalers }) => scalers[0].restart()]],
    }),
    (world) => assert.equal(podsOf(world)[1], 0),
    5 * SEEDS,
  );
}

const slowPair = (pending) =>
  [FIRST, PLAIN].map((keys, i) => pool(`pool${i}`, keys, { pending, idleDrain: 60 }));

loop("pods of 150 s cost a fallback one batch, and no more once that is learnt", {
  pools: slowPair(143),
  suites: bursts,
}, (world) => {
  // Each pool is asked for one Node more while both are late.
  assert.ok(sum(podsOf(world, 0, 1200)) <= 42);
  assert.deepEqual(podsOf(world, 1200), [80, 0]);
});

loop(
  "the same where pods take 10 s or 150 s at random",
  { pools: slowPair([3, 143]), suites: bursts },
  (world) => {
    assert.ok(sum(podsOf(world)) <= 120);
    assert.equal(podsOf(world, 1200)[1], 0);
  },
);

loop("an outage that looked like slow pods does not slow the next failover, once a batch has come in time", {
  pools: slowPair(8),
  suites: [short(4), short(3, PLAIN, 400), short(4, PLAIN, 700)],
  events: [
    change(-10, 0, { broken: true }),
    change(120, 0, { broken: false }),
    change(600, 0, { broken: true }),
  ],
}, (world) => {
  const waits = [...asked(world, 0, 1), ...asked(world, 700, 701)].map(({ asked, started }) =>
    started - asked
  );
  // It takes a poll to see the requests, 60 s, a poll of the stand-in, and 15 s for its Node.
  assert.ok(waits.length === 8 && waits.every((wait) => wait <= 115), `${waits}`);
});

for (const make of [pool, recommended]) {
  loop(`under a steady load, a mended pool has nine in ten of its work within four minutes: ${make.name}`, {
    pools: [make("first", FIRST), make("other", PLAIN)],
    suites: Array.from({ length: 300 }, (_, i) => short(1, PLAIN, 4 * i)),
    events: [change(100, 0, { broken: true }), change(600, 0, { broken: false })],
  }, (world, states) => {
    const later = asked(world, 840, 960);
    const own = later.filter(({ node }) => world.pools[0].history.some((pod) => pod.node === node));
    assert.ok(own.length >= 0.9 * later.length, `${own.length} of ${later.length}`);
    assert.deepEqual(states.map(({ state }) => state), ["sound", "late", "mending", "sound"]);
    assert.ok(states[2].at > 600 && states[3].at <= 840);
  });
}

loop(
  "a broken pool stays late from when it was first asked, while its stand-in runs tests and while none come",
  {
    pools: [pool("first", FIRST, { broken: true }), pool("other", PLAIN)],
    suites: [short(4), short(4, PLAIN, 3000)],
  },
  (world, states) => {
    assert.deepEqual(states.map(({ state }) => state), ["sound", "late"]);
    assert.ok(states[1].since / 1000 - LEAD <= 20);
    assert.ok(asked(world, 3000, 3001).every(({ asked, started }) => started - asked <= 35));
  },
);

loop("a pool that was merely full is sound again after ten quiet minutes", {
  pools: [pool("first", FIRST, { max: 2 }), pool("other", PLAIN)],
  suites: [long(6)],
}, (_, states) => {
  assert.deepEqual(states.map(({ state }) => state), ["sound", "late", "sound"]);
  assert.ok(Math.abs(states[2].at - states[1].at - 630) <= 30);
});

for (const interval of [20, 30]) {
  loop(`a pool whose tests are shorter than its polls of ${interval} s is never late`, {
    pools: [pool("chrome", PLAIN, { interval, pending: 18 })],
    suites: [{ ...short(20, PLAIN, 0, 20), seconds: [5, 15] }],
  }, (world, states) => assert.deepEqual([states.length, podsOf(world)], [1, [400]]));
}

loop("a team's tests go to its own pool, though spot has a priority", {
  pools: [pool("spot", FIRST), pool("team", TAGGED, { image: { ...PLAIN, ...TEAM } })],
  suites: [short(5, { ...PLAIN, ...TEAM })],
}, (world) => assert.deepEqual(podsOf(world), [0, 5]));

Deno.test("no dearer: random sound fleets take at most a twentieth more Node time than KEDA's number", async () => {
  const [totals, dear] = [{ fleet: 0, keda: 0 }, []];
  for (let seed = 0; seed < 10 * SEEDS; seed++) {
    const options = soundFleet(seed);
    const { fleet, keda, isBlind } = await bothCountings(options);
    assert.ok(fleet.failed <= keda.failed, `seed ${seed}`);
    if (keda.failed > 0 || isBlind) continue;
    totals.fleet += fleet.nodeTime;
    totals.keda += keda.nodeTime;
    // Slower pods may cost the one batch that it takes to learn of them.
    const isQuick = Math.max(...options.pools[0].pending) <= 15;
    const judged = isQuick ? { fleet, keda } : await onceLearnt(seed);
    if (judged.fleet.nodeTime > 1.3 * judged.keda.nodeTime) dear.push(seed);
  }
  assert.ok(totals.fleet > 0 && totals.fleet <= 1.05 * totals.keda, JSON.stringify(totals));
  assert.deepEqual(dear, []);
});
