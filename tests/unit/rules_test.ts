// Whose a request is, when a pool is late, and the number that results: docs/counting.md, one rule at a time.
import { CHROME, demands, FIREFOX, IDLE, jobs, LINUX, nameless, replicas } from "../support/steps.ts";
import { TAGGED, TEAM, testSteps, times, V140, V141, version, WINDOWS } from "../support/steps.ts";

const FIRST = { ...LINUX, priority: "1" };
const KEDA = { ...LINUX, counting: "keda" };
const STABLE = { ...CHROME, browserVersion: "stable" };
const DRAINING = { status: "DRAINING", ...IDLE };
const DOWN = { status: "DOWN", ...IDLE };
const claimed = demands(({ claimed }) => claimed);

// The winner is named last and loses by the later criteria, so only its own criterion can give it the requests.
const beats = (winner, loser, request) => [{ a: loser, b: winner }, [0, [], times(2, request), [0, 2]]];

testSteps("a request goes to", {
  "a pool with KEDA's number, and to others for what that has no room for": [{
    a: FIRST,
    b: { ...KEDA, maxNodes: "1" },
  }, [0, [], times(3), [2, 3]]],
  "sure before hoped": beats(V140, FIRST, V140),
  "more capabilities": beats({ ...TAGGED, browserVersion: "140.0" }, FIRST, { ...LINUX, ...TEAM }),
  "the higher priority": beats({ ...V140, priority: "1" }, LINUX, LINUX),
  "KEDA's rule": beats({ ...CHROME, platformName: "unix" }, LINUX, { ...CHROME, platformName: "unix" }),
  "no version": beats(WINDOWS, { ...CHROME, browserVersion: "140.0" }, STABLE),
  "no platform": beats(CHROME, LINUX, STABLE),
  "or else Linux": beats(V140, { ...WINDOWS, browserVersion: "141.0" }, STABLE),
  "the newest version": beats({ ...V141, activationThreshold: "1" }, V140, STABLE),
  "the lower activationThreshold": beats(LINUX, { ...LINUX, activationThreshold: "1" }, LINUX),
  "the pool with the best trigger": beats([CHROME, { ...V140, priority: "1" }, V141], LINUX, LINUX),
  "the one of two equals that has less, and then by name": [
    { b: LINUX, a: LINUX },
    [0, [], times(3), [1, 2]],
    [10, jobs("a", 2), times(4), [3, 1]],
  ],
  "equals a Node's worth at a time": [
    { a: { ...LINUX, nodeMaxSessions: "4" }, b: { ...LINUX, nodeMaxSessions: "4" } },
    [0, [], times(3), [3, 0]],
    [10, [], times(9), [5, 4]],
  ],
  "each namespace to which KEDA's rule gives it, and no other": [
    { "x/a": LINUX, "y/b": TAGGED, "z/c": V140, "x/d": V140 },
    [0, [], [{ ...LINUX, ...TEAM }], [1, 1, 0, 0]],
  ],
  "no other namespace for its priority": [
    { "x/a": { ...V140, priority: "9" }, "y/b": LINUX },
    [0, [], [STABLE], [0, 1]],
  ],
  "each of two pools with KEDA's number": [{ a: KEDA, b: KEDA }, [0, [], times(2), [2, 2]]],
  "only a pool that KEDA's rule gives it, in the warm-up": [
    { a: { ...V140, priority: "1" }, b: LINUX },
    [0, [], [LINUX, STABLE], [0, 1], { warmingUp: true }],
    [10, [], [LINUX, STABLE], [2, 0]],
  ],
  "its own tag's pool, among requests that differ in nothing else": [
    { a: LINUX, b: TAGGED },
    [
      0,
      jobs("a", 1, LINUX, IDLE),
      [LINUX, ...["b", "a", "c"].map((team) => ({ ...LINUX, "acme:team": team }))],
      [3, 1],
    ],
  ],
}, claimed);

/** The first pool has room for one of three requests. */
const overflow = (first, other, request, expected) => [
  { a: { ...first, maxNodes: "1" }, b: other },
  [0, [], times(3, request), expected],
];

testSteps("past maxNodes", {
  "a pool stands in if the request names a version": overflow(version("140.1"), V140, version("140"), [1, 2]),
  "or if the pool names none": overflow({ ...V140, priority: "1" }, LINUX, LINUX, [1, 2]),
  "or the same as the first choice": overflow({ ...V140, priority: "1" }, V140, LINUX, [1, 2]),
  "or if it has a priority": overflow(LINUX, { ...V140, priority: "0" }, LINUX, [1, 2]),
  "no other stands in": overflow(LINUX, V140, LINUX, [3, 0]),
  "nor for stable": overflow(V141, V140, STABLE, [3, 0]),
  "what no pool has room for stays with the first": overflow(FIRST, { ...LINUX, maxNodes: "1" }, LINUX, [
    2,
    1,
  ]),
  "room is in slots, less the Nodes that it has": [
    { a: { ...FIRST, maxNodes: "3", nodeMaxSessions: "2" }, b: LINUX },
    [0, jobs("a", 1), times(7), [4, 3]],
  ],
  "the largest of its triggers' counts": [
    { a: [{ ...FIRST, maxNodes: "1" }, { ...FIREFOX, maxNodes: "2" }, V140], b: LINUX },
    [0, [], times(3), [2, 1]],
  ],
}, claimed);

const PAIR = { a: FIRST, b: LINUX };
/** The first pool is asked for a Node at each of these seconds, which takes so long to come. */
const deliveries = (...pairs) =>
  pairs.flatMap(([second, takes], from) => [
    ...Array.from({ length: Math.ceil(takes / 100) }, (_, i) => [second + 100 * i, [], [LINUX]]),
    [second + takes, jobs("a", 1, LINUX, { from }), []],
  ]);

testSteps("lateness", {
  "after 60 s the next pool stands in, and the late one is asked for one Node": [
    PAIR,
    [0, [], times(3), [3, 0]],
    [59, [], times(3), [3, 0]],
    [60, [], times(3), [1, 3]],
    [70, [], times(3), [1, 3]],
  ],
  "or after 1.5 times what the slowest Node of its latest batches took": [
    PAIR,
    ...deliveries([0, 58]),
    [200, [], times(3)],
    [210, jobs("a", 2, LINUX, { from: 1 }), times(1)],
    [250, jobs("a", 3, LINUX, { from: 1 }), []],
    [300, [], times(3)],
    [386, [], times(3), [3, 0]],
    [387, [], times(3), [1, 3]],
  ],
  "and after 200 s at most": [
    { a: FIRST },
    ...deliveries([0, 190]),
    ...[900, 1000, 1099].map((second) => [second, [], times(3), [3, 0], PAIR]),
    [1100, [], times(3), [1, 3]],
  ],
  "with accurate, a slow Node after a quick one is timed, because no lost Job can have held it back": [
    { a: { ...FIRST, includeOngoingSessions: "false" } },
    ...deliveries([0, 20], [100, 150]),
    ...[900, 1000].map((second) => [second, [], times(3), [3, 0], { b: LINUX }]),
  ],
  "but a Node that was asked for afresh, after a wait at the maximum, does not make it more patient": [
    PAIR,
    [0, [], times(6)],
    [20, jobs("a", 2), times(4)],
    [60, [], times(4)],
    [80, jobs("b", 4), []],
    [130, [], times(1)],
    [150, [jobs("a", 1, LINUX, { from: 2 }), jobs("b", 1, LINUX, { from: 4 })], []],
    [500, [], times(3), [3, 0]],
    [560, [], times(3), [1, 3]],
  ],
  "Nodes that come fill the oldest orders, and the rest stay due": [
    PAIR,
    [0, [], times(1)],
    [10, [], times(3)],
    [20, jobs("a", 1), times(2)],
    [69, jobs("a", 1), times(2), [3, 0]],
    [70, jobs("a", 1), times(2), [2, 2]],
  ],
  "it is counted on for the most Nodes that it has had since": [
    PAIR,
    [0, jobs("a", 2), times(3)],
    [60, jobs("a", 2), times(3), [3, 3]],
    [70, jobs("a", 2), []],
    [80, [], times(5), [3, 3]],
  ],
  "each Node that it brings while it mends earns it one more": [
    PAIR,
    [0, [], times(20)],
    [60, [], times(20), [1, 20]],
    [70, jobs("a", 1), times(19), [2, 18]],
    [80, jobs("a", 2), times(18), [3, 17]],
  ],
  "with no stand-in it is asked for a tenth more, and one": [
    { a: LINUX },
    [0, jobs("a", 20), times(1), [21]],
    [60, jobs("a", 20), times(1), [24]],
  ],
  "where all are late, each is asked": [
    PAIR,
    [0, [], times(3)],
    [60, [], times(3)],
    [120, [], times(3), [3, 4]],
  ],
  "a pool at its maxNodes is not late": [
    { a: { ...FIRST, maxNodes: "2" } },
    [0, jobs("a", 2), times(1), [3]],
    [60, jobs("a", 2), times(1), [3]],
  ],
  "nor asked for one more, once it has reached them": [
    { a: { ...FIRST, maxNodes: "2" }, b: LINUX },
    [0, [], times(2)],
    [60, [], times(2)],
    [70, jobs("a", 2), times(1), [2, 1]],
  ],
});

testSteps(
  "a pool's health",
  {
    "is late from when it asked until it brings a Node, then mending, and sound once it keeps up": [
      PAIR,
      [0, [], times(3), "sound 0"],
      [10, [], times(3), "sound 0"],
      [60, [], times(3), "late 0 b"],
      [100, [], [], "late 0 b"],
      [5000, [], times(3), "late 0 b"],
      [5020, jobs("a", 1), [], "mending 5020 b"],
      [5080, jobs("a", 1), [], "mending 5020 b"],
      [5081, jobs("a", 1), [], "sound 5081"],
    ],
    "is sound ten minutes after its last overflow, if it may only have been full": [
      PAIR,
      [0, jobs("a", 2), times(3)],
      [60, jobs("a", 2), times(3), "late 0 b"],
      [100, jobs("a", 2), times(3), "late 0 b"],
      [110, jobs("a", 2), []],
      [699, [], [], "late 0 b"],
      [700, [], [], "sound 700"],
    ],
    "is not mending for a Node that only replaces another": [
      PAIR,
      [0, jobs("a", 2), times(3)],
      [60, jobs("a", 2), times(3)],
      [70, jobs("a", 1), times(3)],
      [90, [jobs("a", 1), jobs("a", 1, LINUX, { from: 2 })], times(2), "late 0 b"],
    ],
  },
  ({ pools: [{ past: { health, standIns } }] }) =>
    [health.state, health.since / 1000, ...standIns].join(" ").replace("test/", ""),
);

const SPARE = { ...LINUX, spareNodes: "2" };
const idle = (make, count, more = IDLE) => make("a", count, LINUX, { from: 30, ...more });

testSteps("the metric", {
  "is the Nodes in use, and with new ones also those that hold a pod": [
    { a: [LINUX, FIREFOX] },
    ...[[[], [2]], [[FIREFOX], [6]]].map(([queue, expected]) => [
      0,
      [
        jobs("a", 2, [LINUX, FIREFOX]),
        idle(jobs, 1),
        idle(jobs, 2, { from: 10, ...DRAINING }),
        idle(jobs, 4, { from: 20, ...DOWN }),
      ],
      queue,
      expected,
    ]),
  ],
  "counts a Node that is about to take a request, once": [
    { a: { ...LINUX, includeOngoingSessions: "true" } },
    [0, idle(jobs, 3, { slots: 2, ...IDLE }), times(2), [1]],
  ],
  "leaves a Node's free slots unused past its maximum": [
    { a: [LINUX, FIREFOX] },
    [0, jobs("a", 1, [LINUX, FIREFOX], IDLE), [LINUX, FIREFOX], [2]],
  ],
  "leaves a pool's free slots to its own requests": [
    { a: LINUX, b: V140 },
    [0, [jobs("b", 1, V140, IDLE), jobs("a", 1, V141, IDLE)], [LINUX, V140], [1, 1]],
  ],
  "gets replicas past the HPA's tolerance, and only them": [
    { a: LINUX },
    [0, replicas("a", 9), times(1), [10]],
    [1, replicas("a", 10), times(1), [12]],
    [2, replicas("a", 10), times(3), [13]],
    [3, jobs("a", 10), times(1), [11]],
  ],
  "is 0 for Jobs of which as many are idle as in use": [
    { a: LINUX },
    [0, [jobs("a", 2), idle(jobs, 1)], [], [2]],
    [1, [jobs("a", 2), idle(jobs, 2)], [], [0]],
    [2, [jobs("a", 2), idle(jobs, 2, DRAINING)], [], [2]],
  ],
  "but never for what may be replicas, nor if the trigger minds its strategy": [
    { a: LINUX },
    [0, [replicas("a", 2), idle(replicas, 2)], [], [2]],
    [1, [nameless("a", 2), idle(nameless, 2)], [], [2]],
    [2, [jobs("a", 2), idle(jobs, 2)], [], [2], { a: { ...LINUX, jobScalingStrategy: "default" } }],
    [3, [jobs("a", 2), idle(jobs, 2)], [], [2], { a: { ...LINUX, includeOngoingSessions: "true" } }],
  ],
  "has no spares while another pool is late": [
    { a: SPARE, b: FIREFOX },
    [0, jobs("a", 1), [FIREFOX], [3, 1]],
    [60, jobs("a", 1), [FIREFOX], [1, 2]],
  ],
  "but keeps them while the late pool is in another namespace": [
    { "x/a": SPARE, "y/b": FIREFOX },
    [0, jobs("a", 1), [FIREFOX], [3, 1]],
    [60, jobs("a", 1), [FIREFOX], [3, 2]],
  ],
  "has spares that other pools' tests could take for a minute after its last own request": [
    { a: { ...V140, spareNodes: "2" }, b: LINUX },
    [0, jobs("a", 1, V140), []],
    [10, jobs("a", 2, V140, IDLE).slice(1), [V140]],
    [69, jobs("a", 2, V140), [], [4, 0]],
    [70, jobs("a", 2, V140), [], [2, 0]],
  ],
  "gives a free slot only what its own stereotype and its own count allow": [
    { a: LINUX },
    [
      0,
      [
        jobs("a", 1, { ...LINUX, ...TEAM }, { maxSession: 4, ...IDLE }),
        jobs("a", 1, { ...LINUX, "acme:size": 1 }, { from: 1 }),
      ],
      times(2),
      [3],
    ],
    [
      1,
      [1, 2].map((size) => jobs("a", 1, { ...LINUX, "acme:size": size }, { from: size, ...IDLE })[0]),
      times(2, { ...LINUX, "acme:size": 2 }),
      [3],
    ],
  ],
  "adds a trial Node to idle Nodes only if they bear the pool's name": [
    { a: LINUX, b: FIREFOX },
    ...[[0], [30, [1, 4]]].map(([second, expected]) => [
      second,
      [nameless("lab", 3, V140, IDLE), jobs("b", 3, { ...V140, ...FIREFOX }, IDLE)],
      [V141, { ...V141, ...FIREFOX }],
      expected,
    ]),
  ],
  "leaves out the Nodes in use under accurate and eager, with either counting": [
    {
      a: { ...LINUX, jobScalingStrategy: "accurate" },
      b: { ...FIREFOX, jobScalingStrategy: "eager", counting: "keda" },
    },
    [0, [jobs("a", 2), jobs("b", 2, FIREFOX)], [LINUX, FIREFOX], [1, 1]],
  ],
  "keeps the spares of a pool that has no rival": [
    { a: SPARE, b: V140 },
    [0, jobs("a", 1, V140), []],
    [100, [jobs("a", 1, V140), idle(jobs, 1)], [], [3, 0]],
  ],
  "gives a free slot to one request, where unlike ones take turns": [
    { a: LINUX },
    [0, [jobs("a", 1, LINUX, IDLE), nameless("lab", 1, FIREFOX, IDLE)], [LINUX, CHROME, LINUX], [3]],
  ],
  "fills a Node up to its maximum, and no further": [
    { a: LINUX },
    [0, jobs("a", 1, LINUX, { slots: 4, maxSession: 2, ...IDLE }), times(3), [2]],
  ],
  "has the spares that any of its triggers asks for": [{ a: [FIREFOX, SPARE] }, [0, jobs("a", 1), [], [3]]],
});

const above = (activationThreshold, keys = LINUX) => ({ ...keys, activationThreshold });

testSteps("a pool is active", {
  "when its Nodes in use and its new ones are above the threshold": [
    { a: above("2", CHROME) },
    [0, jobs("a", 1), times(1), [false]],
    [1, jobs("a", 1), times(2), [true]],
  ],
  "by its new Nodes alone, without ongoing sessions": [
    { a: { ...LINUX, includeOngoingSessions: "false" } },
    [0, jobs("a", 1), [], [false]],
  ],
  "when it has work, and KEDA's number is above the threshold": [
    { a: { ...LINUX, maxNodes: "2" }, b: above("2"), c: above("3"), d: { ...above("2"), priority: "-1" } },
    [0, [], times(3), [true, true, false, false]],
  ],
  "by the lowest threshold of its triggers, but not of an earlier version": [
    { a: [above("5"), FIREFOX], b: [above("5", WINDOWS), WINDOWS] },
    [0, [jobs("a", 1, V140), jobs("b", 1, { ...WINDOWS, browserVersion: "1" })], [], [true, false]],
  ],
  "in the warm-up, for what a warm scaler instance may give it": [
    { a: above("1"), b: FIREFOX },
    [0, [], times(1, STABLE), [false, false], { warmingUp: true }],
    [1, [], times(2, STABLE), [true, false], { warmingUp: true }],
  ],
  "but not in its first warm-up, for Nodes that may be an unheard pool's and that KEDA would not count": [
    { a: LINUX, b: FIREFOX },
    ...[[0, false, true], [10, true, false], [500, true, true]].map(([second, active, warmingUp]) => [
      second,
      [replicas("n", 2, V140), replicas("m", 1, { ...FIREFOX, platformName: "any" })],
      [],
      [active, true],
      { warmingUp },
    ]),
  ],
  "with KEDA's number, when that is above the threshold": [
    { a: above("2", KEDA) },
    [0, [], times(2), [false]],
    [1, [], times(3), [true]],
  ],
  "when it is late, and asked for one Node beside its stand-in": [
    PAIR,
    [0, [], times(1)],
    [60, [], times(1), [true, true]],
  ],
}, demands(({ active }) => active));

testSteps("a plan tells", {
  "each pool's Nodes by their state": [
    { a: LINUX },
    [
      0,
      [
        jobs("a", 1, LINUX, { status: "DRAINING" }),
        idle(jobs, 2),
        idle(jobs, 3, { from: 10, ...DRAINING }),
        idle(jobs, 4, { from: 20, status: "DOWN" }),
      ],
      [],
      { busy: 1, idle: 2, draining: 3, down: 4 },
    ],
  ],
}, ({ pools }) => pools[0].census.states);

testSteps("what becomes of a request", {
  "it is taken, or waits for the warm-up, for a static Node or for nothing": [
    { a: LINUX },
    [
      0,
      [nameless("lab", 1, FIREFOX), nameless("mac", 1, { browserName: "safari" }, DOWN)],
      [LINUX, STABLE, FIREFOX, { browserName: "safari" }],
      ["taken chosen", "warm-up", "static", "unclaimed"],
      { warmingUp: true },
    ],
  ],
  "it overflows": [
    { a: { ...FIRST, maxNodes: "1" }, b: { ...LINUX, maxNodes: "1" } },
    [0, [], times(3), ["taken chosen stand-in full"]],
  ],
  "KEDA's number counts it, even in vain": [
    { a: { ...V141, counting: "keda" }, b: { ...FIREFOX, counting: "keda" } },
    [0, jobs("a", 1, V140, IDLE), [V141, FIREFOX], ["unclaimed in-vain", "taken keda"]],
  ],
  "a pool's Node is not static, though it could run what the trigger turns down": [
    { a: TAGGED },
    [0, jobs("a", 1, { ...LINUX, ...TEAM }), [LINUX], ["unclaimed"]],
  ],
}, ({ waiting }) => waiting.map(({ fate, takers }) => [fate, ...takers.map(({ why }) => why)].join(" ")));

testSteps("a request is one pool's", {
  "though two late pools are asked for it": [
    PAIR,
    [0, [], times(4)],
    [60, [], times(4)],
    [120, [], times(4), [4, 0]],
  ],
}, claimed);

testSteps("a pool lists", {
  "only the next three of the pools that its queue overflows through": [
    Object.fromEntries(
      [..."abcdef"].map((name, i) => [name, { ...LINUX, priority: `${-i}`, maxNodes: "1" }]),
    ),
    [0, [], times(6), [[1, 2, 3], [2, 3, 4], [3, 4, 5], [4, 5], [5], []]],
  ],
}, ({ pools }) => pools.map(({ standIns }) => standIns));

testSteps("a plan counts as unclaimed", {
  "what no pool takes and no static Node runs": [
    { a: LINUX },
    [0, [nameless("lab", 1, FIREFOX)], [LINUX, FIREFOX, times(2, WINDOWS)], 2],
  ],
}, ({ unclaimed }) => unclaimed);

testSteps("beside KEDA's number", {
  "is what the pool would get without it": [{ a: { ...CHROME, counting: "keda" }, b: FIREFOX }, [
    0,
    [],
    [CHROME, LINUX],
    [1, 2],
  ]],
}, ({ pools: [{ numbers: [{ kedaMetric, fleetMetric }] }] }) => [kedaMetric, fleetMetric]);
