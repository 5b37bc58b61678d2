// The running scaler's findings, watched over time in the closed-loop model. A failure names its seed.
import assert from "node:assert/strict";
import { FleetWatch } from "../../src/telemetry/fleet_watch.ts";
import { canRun, randomFleet } from "../model/fleets.ts";
import { runs } from "../model/grid.ts";
import { LEAD, World } from "../model/world.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 25);
/** Seconds after the last test for which the scaler is watched: longer than any finding's patience. */
const TAIL = 1000;
const CHROME = { browserName: "chrome" };
const STOCK = { ...CHROME, browserVersion: "131.0", platformName: "linux" };

/** Runs a world, with a look after every call. Gives each finding as it began, with the second at which it did. */
async function findingsOf(options, plant) {
  const [watches, found] = [new Map(), []];
  const onAnswer = (_pool, { fleet }, { now }) => {
    const { begun } = watches.getOrInsertComputed(fleet, () => new FleetWatch(fleet)).look(now * 1000);
    found.push(...begun.map(({ finding }) => ({ ...finding, second: now - LEAD })));
  };
  const world = new World({ ...options, onAnswer });
  plant?.(world);
  await world.run(TAIL);
  return found;
}

/** A random fleet without what is rightly a finding: `eager`, Jobs that stay idle, and tests that nothing runs. */
function soundFleet(seed) {
  const fleet = randomFleet(seed);
  const pools = fleet.pools.map((pool) => ({
    ...pool,
    strategy: pool.strategy === "eager" ? "accurate" : pool.strategy,
    // A Job with several slots that has had one test neither drains nor ends itself.
    ...pool.kind === "job" &&
      { idleDrain: 300, slots: 1, metadata: { ...pool.metadata, nodeMaxSessions: "" } },
  }));
  const suites = fleet.suites.filter(({ capabilities }) =>
    pools.some((pool) => canRun(pool, capabilities)) ||
    fleet.statics.some(({ stereotype }) => runs(stereotype, capabilities))
  );
  return { ...fleet, pools, suites };
}

const SET_UPS = {
  "one scaler": {},
  "two replicas": { replicas: 2 },
  "a restart": { plant: (world) => world.at(LEAD + 100, () => world.scalers[0].restart()) },
};

for (const [name, { replicas, plant }] of Object.entries(SET_UPS)) {
  Deno.test(`a sound set-up, static Nodes and all, never has a finding: ${name}`, async () => {
    let withStatics = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const fleet = soundFleet(seed);
      withStatics += Number(fleet.statics.length > 0 && fleet.suites.length > 0);
      const found = await findingsOf({ ...fleet, replicas }, plant);
      assert.equal(found.length, 0, `seed ${seed}: ${JSON.stringify(found)}`);
    }
    assert.ok(withStatics > SEEDS / 5);
  });
}

const chrome = (more) => ({ name: "chrome", metadata: CHROME, image: STOCK, idleDrain: 300, ...more });
const burst = (threads, capabilities = CHROME) => ({ threads, tests: 1, seconds: [400, 400], capabilities });

const FAULTS = {
  "pods that never register": ["no-new-nodes", chrome({ registering: Infinity }), burst(3)],
  "a pool at its maximum": ["no-new-nodes", chrome({ max: 2 }), burst(3)],
  "an image of another version": [
    "will-not-run",
    chrome({ metadata: { ...STOCK, browserVersion: "132.0" } }),
    burst(2, { ...CHROME, browserVersion: "132" }),
  ],
  "a threshold": [
    "activation-threshold",
    chrome({ metadata: { ...CHROME, activationThreshold: "1" } }),
    burst(1),
  ],
  "a browser without a pool": ["unclaimed", chrome(), burst(1, { browserName: "safari" })],
};

for (const [name, [type, pool, suite]] of Object.entries(FAULTS)) {
  Deno.test(`${name}: the one finding is ${type}, and it comes before the requests time out`, async () => {
    const found = await findingsOf({ seed: 1, pools: [pool], suites: [suite] });
    assert.deepEqual(found.map(({ type }) => type), [type]);
    assert.ok(found[0].second < 300, `${found[0].second} s`);
  });
}

Deno.test("the Jobs that eager leaves idle are one finding, which wastes money", async () => {
  const metadata = { ...CHROME, includeOngoingSessions: "false" };
  const pool = chrome({ strategy: "eager", interval: 5, idleDrain: Infinity, metadata });
  const found = await findingsOf({ seed: 1, pools: [pool], suites: [burst(5)] });
  assert.deepEqual(found.map(({ type, effect }) => [type, effect]), [["idle-nodes", "wastes"]]);
  assert.ok(found[0].count >= 15);
});
