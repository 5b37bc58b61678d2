import assert from "node:assert/strict";
import { LEAD } from "../model/world.ts";
import { account, CHROME, IMAGE, suiteOf, sum, worldsOf } from "../support/usage.ts";

const SEEDS = [1, 2, 3, 4, 5];
const poolOf = (name, more) => ({ name, metadata: CHROME, image: IMAGE, interval: 5, ...more });
const FIRST_CHOICE = { metadata: { ...CHROME, priority: "1" } };

function assertNear(estimate, truth, margin, what) {
  assert.ok(Math.abs(estimate - truth) <= margin, `${what}: ${estimate}, not ${truth}`);
}

/** The accuracy that docs/monitoring.md states. */
function assertAccurate({ truth, estimates }, what) {
  for (const { count, mean, p95Bucket, abandoned, seconds } of estimates) {
    assertNear(count, truth.count, 0.1 * truth.count, `${what}, count`);
    assertNear(mean, truth.mean, Math.max(3, 0.15 * truth.mean), `${what}, mean`);
    assertNear(p95Bucket, truth.p95Bucket, 1, `${what}, bucket of the 95th percentile`);
    assert.equal(abandoned, truth.abandoned, `${what}, abandoned`);
    for (const [team, time] of Object.entries(truth.seconds)) {
      assertNear(seconds[team], time, 0.1 * time, `${what}, seconds of ${team}`);
    }
  }
}

Deno.test("with polls of 5 s, the waits and each team's time are as accurate as the manual says", async () => {
  for (const seed of SEEDS) {
    for (const [name, options] of worldsOf(seed)) assertAccurate(await account(options), `${name} ${seed}`);
  }
});

Deno.test("a request that goes to another pool or to a static Node keeps its age, and is not abandoned", async () => {
  const stereotype = { ...IMAGE, "se:containerName": "other-job-k8vl9-w2x7b" };
  const mends = [300, ({ pools }) => pools[0].broken = false];
  const worlds = {
    "a stand-in": {
      pools: [poolOf("spot", { ...FIRST_CHOICE, broken: true }), poolOf("other")],
      events: [mends],
    },
    "equal pools": { pools: [poolOf("one"), poolOf("other")] },
    "two namespaces": { pools: [poolOf("one"), poolOf("other", { namespace: "elsewhere" })] },
    "a static Node": { pools: [poolOf("one")], statics: [{ stereotype, slots: 3 }] },
  };
  for (const seed of SEEDS) {
    for (const [name, world] of Object.entries(worlds)) {
      assertAccurate(await account({ seed, suites: [suiteOf("web", 10, 6)], ...world }), `${name} ${seed}`);
    }
  }
});

Deno.test("requests that time out are counted apart, and lengthen no other pool's waits", async () => {
  const firefox = { browserName: "firefox" };
  const result = await account({
    seed: 1,
    pools: [poolOf("chrome"), poolOf("firefox", { metadata: firefox, image: firefox, broken: true })],
    suites: [suiteOf("web", 20, 8), suiteOf("api", 6, 1, { capabilities: firefox })],
  });
  assertAccurate(result, "beside a broken pool");
  assert.partialDeepStrictEqual(result.estimates[0].pools, { firefox: { count: 0, abandoned: 6 } });
});

Deno.test("a request that nothing can run lends its age to no test on a static Node", async () => {
  const safari = { browserName: "safari" };
  const result = await account({
    seed: 1,
    pools: [poolOf("chrome")],
    statics: [{ stereotype: safari, slots: 3 }],
    suites: [
      suiteOf("web", 3, 10, { capabilities: { ...safari, "se:team": "web" } }),
      suiteOf("api", 2, 1, { capabilities: { browserName: "opera" } }),
    ],
  });
  assertAccurate(result, "in no pool");
  assert.partialDeepStrictEqual(result.estimates[0].unowned, { count: 30, abandoned: 2 });
});

Deno.test("the pools and the remainder add up to the Grid's Node time, though two pools count one Node", async () => {
  const unnamed = { kind: "replica", named: false };
  const { world, estimates: [{ nodeSeconds, unowned }] } = await account({
    seed: 1,
    pools: [poolOf("one", unnamed), poolOf("other", unnamed)],
    statics: [{ stereotype: { browserName: "safari" }, slots: 1, start: 0 }],
    suites: [suiteOf("web", 10, 6)],
  });
  const ofPods = world.pools.flatMap(({ history }) => history)
    .map(({ registered = world.now, ends = world.now }) => Math.max(0, ends - registered));
  const ofStatic = world.now - LEAD;
  assertNear(unowned.nodeSeconds, ofStatic, 10, "in no pool");
  assertNear(nodeSeconds, sum(ofPods) + ofStatic, 0.02 * nodeSeconds, "in all");
});
