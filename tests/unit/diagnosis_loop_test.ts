// The running scaler's findings, watched over time in the closed-loop model. A failure names its seed.
import assert from "node:assert/strict";
import { statusPage } from "../../src/telemetry/page/document.ts";
import { statusOf } from "../../src/telemetry/status.ts";
import { Watch } from "../../src/telemetry/watch.ts";
import { keepLedgers } from "../../src/usage/ledger.ts";
import { canRun, randomFleet, troubledFleet } from "../model/fleets.ts";
import { runs } from "../model/grid.ts";
import { LEAD, World } from "../model/world.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 25);
/** Seconds after the last test for which the scaler is watched: longer than any finding must last. */
const TAIL = 1000;
const CHROME = { browserName: "chrome" };
const STOCK = { ...CHROME, browserVersion: "131.0", platformName: "linux" };

const isGreen = (status) => [...statusPage(status)].join("").includes("sees nothing that blocks tests");

/** Runs a world, and hands over each instance's status every five seconds, or less often while nothing waits. */
async function watchWorld(options, onStatus, tail = 0) {
  const [world, sources] = [new World(options), new Map()];
  const now = () => world.now * 1000;
  function sourcesOf({ roster, events }) {
    // The test asks for each verdict itself, so the watch needs no timer.
    const watch = new Watch(events, roster, now);
    watch.stop();
    return { roster, watch, ledgerOf: keepLedgers(events, false), now };
  }
  world.at(1, function read() {
    for (const scaler of world.scalers) {
      onStatus(statusOf(sources.getOrInsertComputed(scaler.roster, () => sourcesOf(scaler))), world);
    }
    world.at(world.now + (world.grid.queue.length > 0 ? 5 : 30), read);
  });
  await world.run(tail);
}

/** Each finding of a world as it first showed, with the second at which it did and that at which it last did. */
async function findingsOf(options) {
  const found = new Map();
  await watchWorld(options, ({ grids }, { now }) => {
    for (const finding of grids.flatMap(({ findings }) => findings)) {
      found.getOrInsert(`${finding.type} ${finding.subject}`, { ...finding, second: now - LEAD }).last = now -
        LEAD;
    }
  }, TAIL);
  return [...found.values()];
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
  "two instances": { instances: 2 },
  "a restart": { events: [[100, ({ scalers }) => scalers[0].restart()]] },
};

for (const [name, setUp] of Object.entries(SET_UPS)) {
  Deno.test(`a sound set-up, static Nodes and all, never has a finding: ${name}`, async () => {
    let withStatics = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const fleet = soundFleet(seed);
      withStatics += Number(fleet.statics.length > 0 && fleet.suites.length > 0);
      const found = await findingsOf({ ...fleet, ...setUp });
      assert.equal(found.length, 0, `seed ${seed}: ${JSON.stringify(found)}`);
    }
    assert.ok(withStatics > SEEDS / 5);
  });
}

Deno.test("whenever a request has waited two minutes the page accounts for it, whatever goes wrong", async () => {
  let checked = 0;
  for (let seed = 0; seed < 4 * SEEDS; seed++) {
    const fleet = troubledFleet(seed);
    const [start, length] = [seed * 37 % 240, [0, 10, 35, 130][seed % 4]];
    const outage = [start, start + length].map((at, i) => [at, ({ grid }) => grid.down = i === 0]);
    await watchWorld({ ...fleet, events: [...fleet.events, ...outage] }, (status, { grid, pools, now }) => {
      const old = grid.queue.filter(({ asked }) => now - asked >= 120);
      if (old.length === 0) return;
      checked++;
      const [{ findings = [], notes = [], queued } = {}] = status.grids;
      const about = `seed ${seed} at ${now} s: ${JSON.stringify([findings, notes])}`;
      assert.ok(!isGreen(status), about);
      // Where the scaler can see the queue, what it says must be about these requests and not about others.
      for (const { capabilities } of queued === undefined ? [] : old) {
        const names = pools.filter(({ metadata }) =>
          [metadata].flat().some(({ browserName }) => browserName === capabilities.browserName)
        ).map(({ name }) => `selenium/${name}`);
        const said = [...findings.filter(({ effect }) => effect === "blocks"), ...notes];
        assert.ok(
          said.some(({ triggers }) => triggers.length === 0 || triggers.some((name) => names.includes(name))),
          about,
        );
      }
    });
  }
  assert.ok(checked > 20 * SEEDS, `${checked}`);
});

const chrome = (more) => ({ name: "chrome", metadata: CHROME, image: STOCK, idleDrain: 300, ...more });
const burst = (threads, capabilities = CHROME) => ({ threads, tests: 1, seconds: [400, 400], capabilities });

const steady = (threads, seconds) => ({ threads, tests: 12, seconds, capabilities: CHROME });

const FAULTS = {
  "pods that never register": ["no-new-nodes", chrome({ registering: Infinity }), burst(3)],
  "a pool at its maximum": ["too-few-nodes", chrome({ max: 2 }), burst(3), 150],
  "a pool at its maximum, with short tests": ["too-few-nodes", chrome({ max: 4 }), steady(12, [20, 40]), 150],
  "replicas at their maximum, with short tests": [
    "too-few-nodes",
    chrome({ kind: "replica", max: 3 }),
    steady(12, [20, 40]),
    150,
  ],
  "a pool at its maxNodes": [
    "at-maximum",
    chrome({ max: 2, metadata: { ...CHROME, maxNodes: "2" } }),
    burst(3),
  ],
  "an image of another version": [
    "will-not-run",
    chrome({ metadata: { ...STOCK, browserVersion: "132.0" } }),
    burst(2, { ...CHROME, browserVersion: "132" }),
    150,
  ],
  "a threshold": [
    "activation-threshold",
    chrome({ metadata: { ...CHROME, activationThreshold: "1" } }),
    burst(1),
  ],
  "a browser without a pool": ["unclaimed", chrome(), burst(1, { browserName: "safari" })],
};

for (const [name, [type, pool, suite, within = 100]] of Object.entries(FAULTS)) {
  Deno.test(`${name}: the one finding is ${type}, within ${within} s`, async () => {
    const found = await findingsOf({ seed: 1, pools: [pool], suites: [suite] });
    assert.deepEqual(found.map(({ type }) => type), [type]);
    assert.ok(found[0].second <= within, `${found[0].second} s`);
  });
}

Deno.test("a sound pool with a steady queue is green throughout, also if its tests are shorter than a poll", async () => {
  for (const seconds of [[5, 15], [40, 80]]) {
    for (const threads of [1, 10]) {
      await watchWorld(
        { seed: 1, pools: [chrome()], suites: [steady(threads, seconds)] },
        (status, { now }) => {
          assert.ok(
            now < 2 * LEAD || isGreen(status),
            `${threads} threads of ${seconds} s, at ${now} s`,
          );
        },
      );
    }
  }
});

Deno.test("twenty threads of tests shorter than a poll are no finding, though most Nodes come and go unseen", async () => {
  for (const [interval, seconds] of [[30, [2, 8]], [30, [5, 15]], [20, [5, 15]], [20, [10, 19]]]) {
    for (const pending of [8, 10]) {
      const suites = [{ ...steady(20, seconds), tests: 20 }];
      const found = await findingsOf({ seed: 1, pools: [chrome({ interval, pending })], suites });
      assert.deepEqual(found, [], `polls of ${interval} s, tests of ${seconds} s`);
    }
  }
});

Deno.test("a broken pool is named until it delivers, though a stand-in has run its tests, and then reads as mending", async () => {
  const pools = [
    chrome({ name: "spot", broken: true, metadata: { ...CHROME, priority: "1" } }),
    chrome({ name: "on-demand" }),
  ];
  const suites = [{ ...burst(6), seconds: [60, 60] }, { ...steady(12, [40, 80]), start: 1500 }];
  const said = [];
  const events = [[1700, ({ pools }) => pools[0].broken = false]];
  await watchWorld({ seed: 1, pools, suites, events }, ({ grids: [grid] }, { now }) => {
    const text = grid?.notes.find(({ triggers }) => triggers[0] === "selenium/spot")?.text ?? "";
    const [, state = "sound", minutes = 1] = /has been (\w+) for (?:(\d+) min)?/.exec(text) ?? [];
    if (state !== said.at(-1)) said.push(state);
    if (now < 200 || now > 1700) return;
    assert.match(text, /late .* Standing in: selenium\/on-demand/, `at ${now} s`);
    assert.ok(Math.abs(minutes * 60 - (now - LEAD)) < 120, `${text} at ${now} s`);
  });
  assert.deepEqual(said, ["sound", "late", "mending", "sound"]);
});

Deno.test("a pool whose pods take two minutes is late only until the first have come", async () => {
  const found = await findingsOf({
    seed: 1,
    pools: [chrome({ pending: 105 })],
    suites: [steady(6, [40, 80])],
  });
  assert.partialDeepStrictEqual(found, [{ type: "no-new-nodes" }]);
  assert.ok(found.length === 1 && found[0].last < 190, JSON.stringify(found));
});

Deno.test("a late pool blocks nothing while another stands in, unless a threshold holds that one back", async () => {
  const pools = (more) => [
    chrome({ name: "spot", broken: true, metadata: { ...CHROME, priority: "1" } }),
    chrome({ name: "on-demand", metadata: { ...CHROME, ...more } }),
  ];
  const notes = new Set();
  await watchWorld({ seed: 1, pools: pools(), suites: [burst(3)] }, (status) => {
    const [grid] = status.grids;
    assert.deepEqual(grid?.findings ?? [], []);
    if (grid?.triggers.some(({ lateSeconds }) => lateSeconds > 0)) {
      assert.ok(!isGreen(status));
      notes.add(grid.notes[0].text.replace(/\d+ (s|min)/, "a while"));
    }
  });
  assert.deepEqual(
    [...notes],
    ["selenium/spot has been late for a while. No Node has come since. Standing in: selenium/on-demand."],
  );

  const held = await findingsOf({ seed: 1, pools: pools({ activationThreshold: "5" }), suites: [burst(3)] });
  assert.partialDeepStrictEqual(held[0], { type: "activation-threshold", triggers: ["selenium/on-demand"] });
});

Deno.test("a paused pool is not-polling from the first, and its pods are never blamed", async () => {
  const pools = [chrome(), chrome({ name: "firefox", metadata: { browserName: "firefox" } })];
  const found = await findingsOf({
    seed: 1,
    pools,
    suites: [burst(2)],
    events: [[-1, ({ pools }) => pools[0].paused = true]],
  });
  assert.deepEqual(found.map(({ type }) => type), ["not-polling"]);
  assert.ok(found[0].second <= 100);
});

Deno.test("the Jobs that eager leaves idle are one finding, which wastes money", async () => {
  const metadata = { ...CHROME, includeOngoingSessions: "false" };
  const pool = chrome({ strategy: "eager", interval: 5, idleDrain: Infinity, metadata });
  const found = await findingsOf({ seed: 1, pools: [pool], suites: [burst(5)] });
  assert.deepEqual(found.map(({ type, effect }) => [type, effect]), [["idle-nodes", "wastes"]]);
  assert.ok(found[0].count >= 15);
});
