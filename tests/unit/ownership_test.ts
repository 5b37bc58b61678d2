// Whose a Node is, and what a pool is taken to offer: docs/counting.md, one rule at a time.
import { CHROME, demands, FIREFOX, IDLE, jobs, LINUX, nameless, replicas } from "../support/steps.ts";
import { TAGGED, TEAM, testSteps, times, V140, V141, version, WINDOWS } from "../support/steps.ts";

const LAB = nameless("lab", 1, FIREFOX);
const DOWNLOADS = { "se:downloadsEnabled": true };
const DRAINING = { status: "DRAINING" };

testSteps("a Node counts for", {
  "its pool while it has a session in another browser": [
    { a: CHROME },
    [0, replicas("a", 2, [LINUX, FIREFOX]), [], [2]],
  ],
  "its pool once, whichever of its triggers' browsers it runs": [
    { a: [CHROME, FIREFOX] },
    [0, [replicas("a", 1, [LINUX, FIREFOX]), replicas("a", 1, FIREFOX, { from: 1 })], [], [2]],
  ],
  "the pool whose name it bears, and not one that describes it better": [
    { a: CHROME, b: V140 },
    [0, replicas("a", 2, V140), [], [2, 0]],
  ],
  "both pools of its name, if neither describes it": [
    { "x/a": V140, "y/a": version("139.0") },
    [0, jobs("a", 1, V141), [], [1, 1]],
  ],
  "no pool, if it is another Job's": [{ a: LINUX }, [0, jobs("other", 1), [], [0]]],
  "the pool that agrees in all, before one that only KEDA's rule gives it": [
    { a: WINDOWS, b: CHROME },
    [0, nameless("n", 1, { ...CHROME, platformName: "Windows 10" }), [], [0, 1]],
  ],
  "a pool that only KEDA's rule gives it, if there is no other": [
    { a: WINDOWS },
    [0, nameless("n", 1, { ...CHROME, platformName: "Windows 10" }), [], [1]],
  ],
  "the pool with more capabilities": [
    { a: V140, b: TAGGED },
    [0, nameless("n", 1, { ...V140, ...TEAM }), [], [0, 1]],
  ],
  "then the pool that KEDA's rule gives it": [
    { a: version("140"), b: V140 },
    [0, nameless("n", 1, V140), [], [0, 1]],
  ],
  ...Object.fromEntries(["browserName", "browserVersion", "platformName"].map((key) => [
    `then the pool that also names a ${key}`,
    [{ a: {}, b: { [key]: V140[key] } }, [0, nameless("n", 1, V140), [], [0, 1]]],
  ])),
  "the next best, if the best has had Jobs by name": [
    { a: LINUX, b: V140 },
    [0, jobs("b", 1, V140), []],
    [10, nameless("n", 1, V140), [], [1, 0]],
  ],
  "a pool of another namespace too, until that has had pods of its own": [
    { "x/a": LINUX, "y/b": LINUX },
    [0, [], []],
    [10, replicas("a", 1), [], [1, 1]],
    [20, [replicas("a", 1), replicas("b", 2)], []],
    [25, [replicas("a", 1), replicas("b", 2)], [], [1, 2]],
    [30, replicas("a", 1), [], [1, 0]],
  ],
  "but only if KEDA's rule gives it that pool, or the pool describes it and may have asked for it": [
    { "x/a": V140, "y/b": LINUX, "z/c": V141, "w/d": CHROME },
    [0, [], [LINUX, V141]],
    [10, replicas("a", 1, V140), [], [1, 1, 0, 0]],
  ],
  "no pool that adopted its Deployment and has not seen it for ten minutes": [
    { a: LINUX, b: V141 },
    [0, [], [LINUX]],
    [10, replicas("n", 1, V141), [], [1, 1]],
    [20, LAB, []],
    [620, LAB, []],
    [630, replicas("n", 1, V141), [], [0, 1]],
  ],
  ...Object.fromEntries(
    Object.entries({ "a replica": replicas, "a nameless Node": nameless }).flatMap(([kind, make]) => {
      const [pools, nodes] = [{ a: LINUX, b: V140 }, make("n", 1, V140)];
      return [
        [`a pool that asked in the ten minutes before it came, and keeps it: ${kind}`, [
          pools,
          [0, LAB, [LINUX]],
          [590, [LAB, nodes], [], [1, 1]],
          // A Distributor that has restarted lists no Nodes at first.
          [1500, [], []],
          [1510, nodes, [], [1, 1]],
        ]],
        [`no pool that asked earlier: ${kind}`, [
          pools,
          [0, [], [LINUX]],
          [10, [], []],
          [610, nodes, [], [0, 1]],
        ]],
        [`no pool that asked only after it came: ${kind}`, [
          pools,
          [0, [], []],
          [10, nodes, [LINUX]],
          [20, nodes, [], [0, 1]],
        ]],
      ];
    }),
  ),
  "a pool that asked for its browser, if it is a replica that none describes": [
    { a: V140, b: { ...FIREFOX, browserVersion: "1" } },
    [0, [], [V140, FIREFOX]],
    [10, [replicas("n", 1, V141), nameless("n", 2, V141)], [], [1, 0]],
  ],
  "each pool that describes it and has no named Nodes, if it is a replica that was there first": [
    { a: LINUX, b: V140, c: CHROME, d: V141 },
    [0, [replicas("n", 2, V140), replicas("c", 1)], [], [2, 2, 1, 0]],
  ],
  "no pool whose own pods have come since": [
    { a: LINUX, b: V140 },
    [0, replicas("n", 2, V140), [], [2, 2]],
    [10, [replicas("n", 2, V140), replicas("a", 1)], [], [1, 2]],
    [20, [replicas("n", 2, V140), replicas("a", 1)], [], [1, 2]],
  ],
  "a pool without a Deployment, where two would go to another": [
    { a: LINUX, b: V140 },
    [0, [], []],
    [10, replicas("n", 1, V140), [], [0, 1]],
    [20, [replicas("n", 1, V140), replicas("m", 2, V140)], [], [3, 3]],
    [30, [replicas("n", 1, V140), replicas("b", 2, V140)], [], [1, 3]],
    [40, [replicas("n", 1, V140), replicas("b", 2, V140), replicas("own", 4)], [], [4, 3]],
    [50, [replicas("n", 1, V140), replicas("b", 2, V140), replicas("a", 4)], [], [4, 3]],
  ],
  "no pool, if it bears the pool's name but has another browser": [
    { a: CHROME, b: FIREFOX },
    [0, [], []],
    [10, replicas("a", 1, FIREFOX), [], [0, 1]],
  ],
  "the ScaledObject, if it is a replica that bears a ScaledJob's name": [
    { a: V140, b: LINUX },
    [0, [replicas("a", 2), jobs("a", 1, V140)], [], [1, 2]],
  ],
  "its pool, if it is a replica that has taken the place of that pool's Jobs": [
    { a: LINUX },
    [0, jobs("a", 1), []],
    [700, [], []],
    [720, replicas("a", 5), [], [5]],
  ],
  "no pool whose capabilities or unknown platform it lacks": [
    { a: TAGGED, b: { ...CHROME, platformName: "plan9" }, c: { ...CHROME, platformName: "windows" } },
    [
      0,
      [
        nameless("n", 1, { ...LINUX, "acme:team": "b" }),
        nameless("m", 1, { ...V140, platformName: "win11" }),
      ],
      [],
      [0, 0, 1],
    ],
  ],
  "a pool that adopted its Deployment, though other Nodes came back before it": [
    { a: V140 },
    [0, [LAB, replicas("n", 2, V141)], [], [2]],
    [10, LAB, []],
    [20, [LAB, replicas("n", 2, V141)], [], [2]],
  ],
}, demands(({ ongoing }) => ongoing));

testSteps("a pool offers", {
  "what its newest Node has, whatever the older ones have": [
    { a: LINUX },
    [0, jobs("a", 1, V140), [V140, V141, V141], [1]],
    [10, [jobs("a", 1, V140), jobs("a", 1, V141, { from: 1 })], [V140, V141, V141], [2]],
    [20, jobs("a", 1, V140), [V140, V141, V141], [2]],
  ],
  "that for ten minutes after its last Node": [
    { a: LINUX },
    [0, [], []],
    [10, jobs("a", 1, V140), []],
    [500, jobs("a", 1, V140), []],
    [1090, [], [V141], [0]],
    [1100, [], [V141], [1]],
  ],
  "that until a trigger changes, but not their order": [
    { a: [LINUX, FIREFOX] },
    [0, [], []],
    [10, jobs("a", 1, V140), []],
    [20, [], [V141], [0], { a: [FIREFOX, LINUX] }],
    [30, [], [V141], [1], { a: [FIREFOX, CHROME] }],
  ],
  "what a Node that it did not see come has, only while that lives": [
    { a: LINUX },
    [0, jobs("a", 1, V140), [V141], [0]],
    [10, [], [V141], [1]],
  ],
  "its trigger's words while only busy Nodes contradict them": [
    { a: V141 },
    [0, [jobs("a", 1, V140), jobs("a", 1, V140, { from: 1, ...IDLE, ...DRAINING })], [V141], [1]],
    [10, [jobs("a", 1, V140), jobs("a", 1, V140, { from: 1, ...IDLE })], [V141], [0]],
  ],
  "any version, but only Linux, where its trigger is blank": [
    { a: CHROME },
    [0, [], [V140, V141, WINDOWS, FIREFOX], [2]],
  ],
  "its browser's usual spelling, and its own": [
    { a: { browserName: "Chrome" } },
    [0, [], [CHROME, { browserName: "Chrome" }, { browserName: "CHROME" }], [2]],
  ],
  "no downloads and no other tag than its trigger allows, whatever its Nodes have": [
    { a: { ...TAGGED, enableManagedDownloads: "false" } },
    [
      0,
      jobs("a", 1, { ...LINUX, ...DOWNLOADS }, IDLE),
      [{ ...LINUX, ...TEAM }, { ...LINUX, ...TEAM, ...DOWNLOADS }, { ...LINUX, "acme:team": "b" }],
      [1],
    ],
  ],
  "any browser if it names none, and its own to a request that names none": [
    { a: { platformName: "Windows 11" }, b: { ...FIREFOX, platformName: "mac" } },
    [0, [], [{ ...WINDOWS, browserVersion: "1" }, { platformName: "mac", browserVersion: "1" }], [1, 1]],
  ],
}, demands(({ claimed }) => claimed));

const FULL = { slots: 4, busy: 4 };

testSteps("a new Node takes", {
  "as many requests as the last had slots": [{ a: LINUX }, [0, jobs("a", 1, LINUX, FULL), times(9), [3]]],
  "no more than its maximum": [
    { a: LINUX },
    [0, jobs("a", 1, LINUX, { slots: 4, maxSession: 2, busy: 2 }), times(9), [5]],
  ],
  "the least nodeMaxSessions": [
    { a: [{ ...LINUX, nodeMaxSessions: "4" }, { ...FIREFOX, nodeMaxSessions: "2" }, CHROME] },
    [0, [], times(9), [5]],
  ],
  "only as many as Jobs have run at once, if they drain": [
    { a: LINUX },
    [0, [], []],
    [10, jobs("a", 1, LINUX, { slots: 4, ...DRAINING }), times(8), [8]],
    [20, jobs("a", 1, LINUX, { slots: 4, busy: 2, ...DRAINING }), times(8), [4]],
    [30, jobs("a", 1, LINUX, { slots: 4, ...IDLE, ...DRAINING }), times(8), [4]],
  ],
  "all its slots, if a replica or an unused Job drains": [
    { a: LINUX, b: FIREFOX },
    [
      0,
      [
        replicas("a", 1, LINUX, { slots: 4, ...DRAINING }),
        jobs("b", 1, FIREFOX, { slots: 4, ...IDLE, ...DRAINING }),
      ],
      [times(8), times(8, FIREFOX)],
      [2, 2],
    ],
  ],
  "as many as the smallest of the live Nodes, and all that a Job which does not drain has": [
    { a: LINUX },
    [
      0,
      [jobs("a", 1, LINUX, { slots: 2, maxSession: 4, busy: 2 }), jobs("a", 1, LINUX, { ...FULL, from: 1 })],
      times(8),
      [4],
    ],
    [10, jobs("a", 1, LINUX, { slots: 4 }), times(11), [2], { a: CHROME }],
  ],
}, demands(({ newNodes }) => newNodes));

const [OLD, MORE] = [jobs("a", 1, V140), jobs("a", 2, V140)];

testSteps("for a request that no pool takes", {
  "a pool starts a trial Node after 30 s, until a Node comes, and again after four minutes": [
    { a: LINUX },
    [0, OLD, [V141], [0]],
    [29, OLD, [V141], [0]],
    [30, OLD, [V141], [1]],
    [40, OLD, [V141], [1]],
    [50, MORE, [V141], [0]],
    [269, MORE, [V141], [0]],
    [270, MORE, [V141], [1]],
    // A Node that took very long leaves 30 s before the next.
    [600, jobs("a", 3, V140), [V141], [0]],
    [629, jobs("a", 3, V140), [V141], [0]],
    [630, jobs("a", 3, V140), [V141], [1]],
  ],
  "a Node that comes before the trial does not put it off": [
    { a: LINUX },
    [0, OLD, [V141]],
    [20, MORE, [V141]],
    [30, MORE, [V141], [1]],
  ],
  "the wait starts again with the next such request": [
    { a: LINUX },
    [0, OLD, [V141]],
    [20, OLD, []],
    [40, OLD, [V141], [0]],
    [70, OLD, [V141], [1]],
  ],
  "the best pool tries first, and the next once that has": [
    { b: CHROME, a: LINUX },
    [0, [OLD, jobs("b", 1, V140)], [{ ...V141, platformName: "any" }]],
    [30, [OLD, jobs("b", 1, V140)], [{ ...V141, platformName: "any" }], [1, 0]],
    [40, [OLD, jobs("b", 2, V140)], [{ ...V141, platformName: "any" }], [0, 0]],
    [70, [OLD, jobs("b", 2, V140)], [{ ...V141, platformName: "any" }], [0, 1]],
  ],
  "the next also tries if the first is late": [
    { a: CHROME, b: CHROME },
    [0, [], [WINDOWS]],
    [30, [], [WINDOWS], [1, 0]],
    [90, [], [WINDOWS], [1, 0]],
    [120, [], [WINDOWS], [1, 1]],
  ],
  "a pool tries for another platform only until its own pods have shown one": [
    { "w/a": CHROME, "x/b": { ...FIREFOX } },
    ...[[0], [30, [0, 1]]].map(([second, expected]) => [
      second,
      [OLD, nameless("lab", 1, { ...FIREFOX, platformName: "linux" })],
      [WINDOWS, { ...WINDOWS, ...FIREFOX }],
      expected,
    ]),
  ],
  "a pool tries for what KEDA's rule gives it, whatever its words": [
    { a: WINDOWS },
    [0, [], [{ ...CHROME, platformName: "Windows 10" }]],
    [30, [], [{ ...CHROME, platformName: "Windows 10" }], [1]],
  ],
  "but not for a version that only begins like its own": [
    { a: version("131.0") },
    [0, [], [version("13")]],
    [30, [], [version("13")], [0]],
  ],
  "no pool tries whose trigger rules it out, or that has KEDA's number": [
    { a: V140, b: TAGGED, c: { ...CHROME, counting: "keda" }, d: LINUX },
    [0, jobs("d", 1, V140), [V141]],
    [30, jobs("d", 1, V140), [V141], [0, 0, 0, 1]],
  ],
  "none tries in the warm-up": [
    { a: LINUX },
    [0, OLD, [V141], [0], { warmingUp: true }],
    [30, OLD, [V141], [0], { warmingUp: true }],
  ],
  "a pool also tries when those that can run it are full, and only then": [
    { a: LINUX, b: { ...V141, maxNodes: "1" } },
    [0, OLD, [V141]],
    [30, OLD, [V141, V141], [0, 2]],
    [59, OLD, [V141, V141], [0, 2]],
    [60, OLD, [V141, V141], [1, 2]],
  ],
}, demands(({ newNodes }) => newNodes));
