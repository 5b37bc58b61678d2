// Closed loops in which something goes wrong. In each, every test must start within three minutes and run to its end.
import assert from "node:assert/strict";
import { change, CHROME, long, PLAIN, pool, recommended, replicas, short } from "../model/loops.ts";
import { TAGGED, TEAM, version } from "../model/loops.ts";
import { LEAD, World } from "../model/world.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 4);
const DOWNLOADS = { "se:downloadsEnabled": true };
const ANDROID = { browserName: "android", platformName: "Android" };
const BROWSERS = ["chrome", "firefox", "MicrosoftEdge"].map((browserName) => ({ ...PLAIN, browserName }));
const TEN = Array.from({ length: 10 }, (_, i) => ({ ...PLAIN, browserName: `browser${i}` }));
const accurate = (name, metadata, more) =>
  recommended(name, metadata, { hooks: false, untilReady: true, ...more });
const hubRestart = (second) => [second, (world) => world.restartHub()];

/** `pods` is the most that all pools may start, or each. Tests that ask before `from` may fail, and so many `lost` ones must. */
const MISHAPS = {
  "the first choice's pods stop starting": {
    pools: [pool("new", version("140.1")), pool("old", version("140.0"))],
    suites: [short(12, version("140"), 0, 4)],
    events: [change(40, 0, { broken: true })],
    pods: 48 + 24,
  },
  "a pool with long tests breaks, and its tests end one by one": {
    pools: [pool("new", version("140.1")), pool("old", version("140.0"))],
    suites: [{ ...long(6, version("140")), seconds: [200, 900], tests: 2 }],
    events: [change(60, 0, { broken: true })],
  },
  "a plain pool stands in for a pinned one whose version it has": {
    pools: [
      pool("pinned", version("140.0"), { broken: true }),
      pool("plain", PLAIN, { image: version("140.0") }),
    ],
    suites: [short(5, version("140.0"))],
    pods: [6, 5],
  },
  "a pool of another namespace stands in": {
    pools: [pool("a", PLAIN, { broken: true }), pool("b", version("140.0"), { namespace: "other" })],
    suites: [short(5, { ...CHROME, browserVersion: "140" })],
  },
  "a tagged pool is full of long tests": {
    pools: [pool("team", TAGGED, { max: 3, image: { ...PLAIN, ...TEAM } }), pool("plain", PLAIN)],
    suites: [long(12, { ...PLAIN, ...TEAM })],
    pods: 13,
  },
  "a tagged pool is full, though its Nodes keep coming": {
    pools: [accurate("team", TAGGED, { max: 2, image: { ...PLAIN, ...TEAM } }), accurate("plain", PLAIN)],
    suites: [short(16, { ...PLAIN, ...TEAM }, 0, 4)],
    pods: 64 + 8,
  },
  "the same with tests so short that they are over when their Nodes are first seen": {
    pools: [
      pool("first", { ...PLAIN, priority: "1" }, { max: 2, interval: 30, pending: 18 }),
      pool("other", PLAIN, { interval: 30 }),
    ],
    suites: [{ ...short(14, PLAIN, 0, 6), seconds: [3, 3] }],
    events: [[-LEAD, ({ pools }) => pools.forEach((pool) => pool.phase = 0)]],
  },
  "a pool with slow polls is paused": {
    pools: [pool("team", TAGGED, { interval: 100 }), pool("plain", PLAIN)],
    suites: [short(9, { ...PLAIN, ...TEAM }, 310)],
    events: [change(300, 0, { paused: true })],
    pods: 9,
  },
  "a reserve with a threshold takes over from a full spot pool": {
    pools: [pool("spot", PLAIN, { max: 8 }), pool("reserve", { ...PLAIN, activationThreshold: "8" })],
    suites: [long(8), long(5, PLAIN, 200)],
    pods: [8, 13],
  },
  "twins share": { pools: [pool("a", PLAIN), pool("b", PLAIN)], suites: [long(14)], pods: [8, 8] },
  "priority and maxNodes overflow with no wait for lateness": {
    pools: [pool("spot", { ...PLAIN, priority: "1", maxNodes: "6" }, { max: 6 }), pool("on-demand", PLAIN)],
    suites: [long(4), long(6, PLAIN, 100)],
    pods: [6, 4],
    wait: 40,
  },
  "a full plain pool sends nothing to an older browser": {
    pools: [pool("plain", PLAIN, { max: 4 }), pool("old", version("99.0"))],
    suites: [short(10)],
    pods: [12, 0],
  },
  "unless that has a priority": {
    pools: [pool("plain", PLAIN, { max: 4 }), pool("old", { ...version("99.0"), priority: "-1" })],
    suites: [long(10)],
    pods: [4, 6],
  },
  "a wrong image is corrected, and its idle Jobs stay": {
    pools: [accurate("pinned", version("141.0"), { image: version("140.0") })],
    suites: [short(2, version("141.0")), short(6, version("141.0"), 700)],
    events: [change(400, 0, { image: version("141.0") })],
    from: 400,
    pods: 8 + 4,
  },
  "latest moves on, and tests ask for the new version": {
    pools: [pool("chrome", CHROME, { image: version("140.0") })],
    suites: [long(2, CHROME), short(6, version("141"), 200)],
    events: [change(100, 0, { image: version("141.0") })],
    pods: 8 + 2,
  },
  "trigger and image move on while old Jobs start": {
    pools: [pool("pinned", version("140.0"), { pending: 40 })],
    suites: [long(3, version("140.0")), short(6, version("141.0"), 100)],
    events: [change(21, 0, { metadata: version("141.0"), image: version("141.0") })],
    pods: 9 + 3,
  },
  "scaleTargetRef moves to a Deployment of another name": {
    pools: [replicas("chrome", PLAIN)],
    suites: [short(2), long(6, PLAIN, 150)],
    events: [change(100, 0, { deployment: "other" })],
  },
  "two Deployments of one image are named unlike their ScaledObjects": {
    pools: [
      replicas("plain", PLAIN, { deployment: "nodes-a", image: version("140.0") }),
      replicas("pinned", version("140.0"), { deployment: "nodes-b" }),
    ],
    suites: [long(7)],
  },
  "the same, and the scaler restarts": {
    pools: [
      replicas("plain", PLAIN, { deployment: "nodes-a", image: version("140.0") }),
      replicas("pinned", version("140.0"), { deployment: "nodes-b" }),
    ],
    suites: [long(7)],
    events: [[200, ({ scalers }) => scalers[0].restart()]],
  },
  "a Deployment that is named otherwise has another image than its trigger says": {
    pools: [replicas("pinned", version("140.0"), { deployment: "nodes", image: version("141.0") })],
    suites: [long(7)],
  },
  "the same, while a pool of another namespace describes that image": {
    pools: [
      replicas("pinned", version("140.0"), { deployment: "nodes", image: version("141.0") }),
      pool("other", { ...version("141.0"), counting: "keda" }, { namespace: "other" }),
    ],
    suites: [long(7)],
    events: [[400, ({ scalers }) => scalers[0].restart()]],
  },
  "a static Node without downloads registers after a scale-up": {
    pools: [replicas("chrome", PLAIN, { deployment: "nodes", image: { ...PLAIN, ...DOWNLOADS } })],
    statics: [{ stereotype: PLAIN, slots: 1, start: 100 }],
    suites: [long(2, { ...PLAIN, ...DOWNLOADS }), long(4, { ...PLAIN, ...DOWNLOADS }, 200)],
  },
  "one more test beside 20 busy replicas with no pod names": {
    pools: [replicas("chrome", PLAIN, { named: false })],
    suites: [long(20), short(1, PLAIN, 600)],
    pods: 24,
  },
  "KEDA returns after three minutes to four pinned pools": {
    pools: ["138.0", "139.0", "140.0", "141.0"].map((each, i) => pool(`pool${i}`, version(each))),
    suites: [short(9, version("stable"), 170)],
    events: [[0, (world) => world.kedaDown = true], [180, (world) => world.kedaDown = false]],
    pods: [0, 0, 0, 10],
  },
  "a plain and a pinned pool each have a user of their own": {
    pools: [
      pool("plain", { ...PLAIN, username: "a", password: "secret" }),
      pool("pinned", { ...version("140.0"), username: "b", password: "secret" }),
    ],
    suites: [0, 300, 600].map((start) => short(12, PLAIN, start)),
    pods: [36, 12],
  },
  "one Deployment has a plain and a tagged trigger": {
    pools: [replicas("chrome", [PLAIN, TAGGED], { image: { ...PLAIN, ...TEAM } })],
    suites: [long(4), long(4, { ...PLAIN, ...TEAM }), long(4, PLAIN, 200)],
    pods: 14,
  },
  "the same with no pod names, and useCachedMetrics on one trigger": {
    pools: [
      replicas("chrome", [PLAIN, TAGGED], {
        image: { ...PLAIN, ...TEAM },
        named: false,
        cached: 0,
        interval: 60,
      }),
    ],
    suites: [long(4), long(4, { ...PLAIN, ...TEAM }), long(4, PLAIN, 200)],
    pods: 14,
  },
  ...Object.fromEntries(
    ["sum", "max"].map((calculation) => [`all-browser Jobs have three triggers and ${calculation}`, {
      pools: [pool("all", BROWSERS, { image: BROWSERS, calculation })],
      suites: BROWSERS.flatMap((browser) => [long(2, browser), long(1, browser, 200)]),
      pods: 9,
    }]),
  ),
  "the trigger that carried a pool's number is removed": {
    pools: [pool("all", BROWSERS, { image: BROWSERS, calculation: "sum" })],
    suites: [long(3, BROWSERS[1], 100)],
    events: [change(100, 0, { metadata: [BROWSERS[1]] })],
    pods: 3,
  },
  "all-browser Jobs have one trigger with no browserName": {
    pools: [pool("all", { platformName: "linux" }, { image: BROWSERS })],
    suites: BROWSERS.map((browser) => long(3, browser)),
    pods: 9,
  },
  "an Android pool does not name its platform": {
    pools: [pool("android", { browserName: "android" }, { image: ANDROID })],
    suites: [long(4, ANDROID)],
    pods: 4,
  },
  "of two twins that name no platform, the second is on Windows": {
    pools: [pool("a", CHROME), pool("b", CHROME, { image: { ...CHROME, platformName: "Windows 11" } })],
    suites: [long(4, { ...CHROME, platformName: "windows" })],
    pods: [1, 4],
    wait: 200,
  },
  "a ScaledJob has the name of another pool's Deployment": {
    pools: [replicas("scaler", PLAIN, { deployment: "chrome" }), pool("chrome", version("140.0"))],
    suites: [long(6)],
  },
  "two Deployments that are named otherwise keep trying for a version that neither has": {
    pools: [replicas("a", PLAIN, { deployment: "x" }), replicas("b", PLAIN, { deployment: "y" })],
    suites: [long(10, PLAIN, 1), ...[200, 450, 700, 950].map((start) => short(1, version("99"), start))],
    lost: 4,
    pods: 30,
  },
  "pools poll every two minutes, and the first is broken": {
    pools: [
      pool("a", { ...PLAIN, priority: "1" }, { interval: 120, broken: true }),
      pool("b", PLAIN, { interval: 120 }),
    ],
    suites: [short(8, PLAIN, 250)],
    events: [[-LEAD, ({ pools }) => pools.forEach((pool) => pool.phase = 0)]],
    wait: 300,
  },
  "a pool that polls every two minutes polls once out of turn": {
    pools: [pool("a", PLAIN, { interval: 120 })],
    suites: [short(3, CHROME, 300)],
    events: [change(-LEAD, 0, { phase: 0 }), change(170, 0, { phase: 30 })],
  },
  "an image is corrected while its twin is full": {
    pools: [
      accurate("a", version("141.0"), { image: version("140.0") }),
      accurate("b", version("141.0"), { max: 2 }),
    ],
    suites: [long(2, version("141.0")), long(4, version("141.0"), 700)],
    events: [change(400, 0, { image: version("141.0") })],
  },
  "a pool with KEDA's number is full, beside a twin that has been switched": {
    pools: [pool("a", { ...PLAIN, counting: "keda" }, { max: 2 }), pool("b", PLAIN)],
    suites: [long(6)],
    // KEDA's number counts the twin's sessions too, so the first pool fills once more when its own tests end.
    pods: [4, 4],
  },
  "a pool's triggers differ in includeOngoingSessions": {
    pools: [pool("all", BROWSERS.map((each, i) => ({ ...each, includeOngoingSessions: `${i === 0}` })))],
    suites: [long(4), long(4, PLAIN, 200)],
    pods: 8,
  },
  "a restarted Distributor gets a static Node back before a Deployment's": {
    pools: [replicas("pinned", version("140.0"), { deployment: "nodes", image: version("141.0") })],
    statics: [{ stereotype: BROWSERS[1], slots: 1 }],
    suites: [long(7)],
    events: [[900, (world) => {
      const away = [...world.grid.nodes].slice(1);
      away.forEach((node) => world.grid.nodes.delete(node));
      world.at(world.now + 40, () => away.forEach((node) => world.grid.nodes.add(node)));
    }]],
  },
  "the queue of a full pool reads empty now and then": {
    pools: [
      pool("a", { ...PLAIN, priority: "1" }, { max: 2, interval: 5 }),
      pool("b", PLAIN, { interval: 5 }),
    ],
    suites: [long(6)],
    events: [
      [-LEAD, ({ pools }) => pools.forEach((pool) => pool.phase = 0)],
      ...Array.from({ length: 8 }, (_, i) => [40 * (i + 1), (world) => {
        const hidden = world.grid.queue.splice(0);
        world.at(world.now + 1, () => world.grid.queue.unshift(...hidden));
      }]),
    ],
    wait: 100,
  },
  "a pod that outlives its Node is taken to be on its way": {
    pools: [accurate("chrome", PLAIN, { linger: 1000 })],
    suites: [short(1, PLAIN, 0, 2)],
  },
  "idle spares hold the quota that another pool needs": {
    pools: [
      pool("chrome", { ...PLAIN, spareNodes: "5" }, { idleDrain: 60 }),
      pool("firefox", BROWSERS[1], { image: BROWSERS[1], pending: 30 }),
    ],
    quota: 6,
    suites: [long(1), short(2, BROWSERS[1], 100)],
  },
  "Jobs of four slots drain after one session": {
    pools: [pool("chrome", PLAIN, { slots: 4, drainAfter: 1 })],
    suites: [short(20, PLAIN, 0, 6)],
    wait: 60,
  },
  "the hub restarts under 20 busy Jobs with the default strategy": {
    pools: [pool("chrome", PLAIN)],
    suites: [{ ...short(20, PLAIN, 0, 3), seconds: [60, 120] }],
    events: [hubRestart(60)],
    pods: 60 + 20,
  },
  "the same with a twin, and the scaler has two instances": {
    pools: [pool("a", PLAIN), pool("b", PLAIN)],
    instances: 2,
    suites: [{ ...short(20, PLAIN, 0, 3), seconds: [60, 120] }],
    events: [hubRestart(60)],
    pods: 60 + 20,
  },
  "the same just as the tests begin, and the lost Jobs are still there for the next suite": {
    pools: [pool("chrome", PLAIN, { interval: 5, sessionTimeout: 7200 })],
    suites: [{ ...short(20, PLAIN, 0, 3), seconds: [60, 120] }, short(20, PLAIN, 3600, 3)],
    events: [change(-LEAD, 0, { phase: 1, registering: 9 }), hubRestart(19)],
    pods: 120 + 20,
  },
  "the hub restarts under recommended Jobs": {
    pools: [recommended("chrome", PLAIN, { interval: 5 })],
    suites: [{ ...short(5, PLAIN, 0, 2), seconds: [60, 120] }],
    events: [hubRestart(50)],
    pods: 10,
    wait: 30,
  },
  "a recommended Job's sidecar takes 45 s to stop": {
    pools: [recommended("chrome", PLAIN, { interval: 5, linger: 45 })],
    suites: [short(3, PLAIN, 0, 3)],
    pods: 9,
    wait: 20,
  },
  ...Object.fromEntries(
    [[recommended, 0], [pool, 3]].map(([make, lost]) => [`busy Jobs are evicted: ${make.name}`, {
      pools: [make("chrome", PLAIN)],
      suites: [long(3)],
      events: [[100, ({ pools }) => pools[0].evict()]],
      pods: 3,
      lost,
    }]),
  ),
  "a broken plain pool has run an older version than a pinned pool has": {
    pools: [
      pool("plain", PLAIN, { image: version("131.0") }),
      pool("new", version("140.0")),
      pool("old", version("99.0")),
    ],
    suites: [short(1), short(6, PLAIN, 1000)],
    events: [change(200, 0, { broken: true })],
    pods: [8, 6, 0],
    wait: 120,
  },
  "a plain pool is broken from the start, so nothing tells its version": {
    pools: [
      pool("plain", PLAIN, { broken: true }),
      pool("new", version("140.0")),
      pool("old", version("99.0")),
    ],
    suites: [short(6)],
    pods: [7, 6, 0],
  },
  "a Node has ten stereotypes": {
    pools: [pool("all", TEN, { image: TEN })],
    suites: [long(1, TEN[0]), long(2, TEN[8], 100), long(2, TEN[9], 100)],
    pods: 5,
    wait: 40,
  },
};

for (const [name, { pods, from = 0, lost = 0, wait = 180, ...options }] of Object.entries(MISHAPS)) {
  Deno.test(name, async () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const world = await new World({ seed, ...options }).run();
      const tests = world.requests.filter(({ asked }) => asked >= LEAD + from);
      const started = world.pools.map(({ history }) => history.length);
      const context = `seed ${seed}: pods ${started}; waits ${
        tests.map(({ asked, started }) => started - asked)
      }`;
      assert.equal(
        tests.filter(({ asked, started, killed }) => !(started - asked <= wait) || killed).length,
        lost,
        context,
      );
      const isWithin = Array.isArray(pods)
        ? started.every((count, i) => count <= pods[i])
        : started.reduce((a, b) => a + b) <= (pods ?? Infinity);
      assert.ok(isWithin, context);
    }
  });
}
