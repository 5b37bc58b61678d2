// The promises of fleet counting that show in a single snapshot, and the kinds of case around the shared samples.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { workloadOf } from "../../src/counting/own/pods.ts";
import { demandsOf, fc, planOf } from "../support/data.ts";

const CHROME = { browserName: "chrome" };
const LINUX = { ...CHROME, platformName: "linux" };
const STOCK = { ...LINUX, browserVersion: "131.0" };
const TEAM = { "acme:team": "a" };
const TAGGED = { ...LINUX, capabilities: JSON.stringify(TEAM) };

const demands = (triggers, nodes, queue) => demandsOf(sampleResponse(nodes, queue), triggers);
const metrics = (...args) => demands(...args).map(({ metric }) => metric);
const busy = (stereotype, pod, more) => ({
  stereotype: { ...stereotype, "se:containerName": pod },
  busy: 1,
  ...more,
});
const times = (count, each) => Array(count).fill(each);

const described = fc.record(
  {
    browserName: fc.constantFrom("chrome", "firefox"),
    browserVersion: fc.constantFrom("130.0", "131.0"),
    platformName: fc.constantFrom("linux", "Windows 11"),
    "acme:team": fc.constantFrom("a", "b"),
  },
  { requiredKeys: ["browserName"] },
);
const asTrigger = ({ "acme:team": team, ...keys }, name, namespace) => ({
  ...keys,
  ...team && { capabilities: JSON.stringify({ "acme:team": team }) },
  name,
  namespace,
});
const fleets = (namespace) =>
  fc.uniqueArray(described, { minLength: 1, maxLength: 4, selector: (each) => JSON.stringify(each) })
    .map((all) => all.map((each, i) => asTrigger(each, `pool${i}`, namespace)));
const pods = fc.constantFrom(
  undefined,
  "lab",
  "pool0-bcdfg-hjklm",
  "pool1-7d9f8c6b54-hjklm",
  "else-7d9f8c6b54-hjklm",
);
const nodes = fc.array(
  fc.tuple(described, pods, fc.nat(1)).map(([stereotype, pod, sessions]) =>
    busy(stereotype, pod, { busy: sessions })
  ),
  { maxLength: 6 },
);
const queues = fc.array(described, { maxLength: 12, size: "max" });

Deno.test("the order in which triggers poll changes nothing", async () => {
  await fc.assert(fc.property(fleets("a"), fleets("b"), nodes, queues, (ours, theirs, nodes, queue) => {
    const triggers = [...ours, ...theirs];
    assert.deepEqual(demands(triggers.toReversed(), nodes, queue).reverse(), demands(triggers, nodes, queue));
  }));
});

Deno.test("each request is placed, given to one pool or unclaimed, and a named Node is one pool's", async () => {
  await fc.assert(fc.property(fleets("a"), nodes, queues, (triggers, nodes, queue) => {
    const plan = planOf(sampleResponse(nodes, queue), triggers);
    const sum = (list, part) => list.reduce((total, each) => total + part(each), 0);
    const left = sum(plan.pools, ({ numbers: [{ demand }] }) => demand.claimed - demand.placed);
    assert.equal(
      left + sum(plan.placed, ({ count }) => count) +
        sum(plan.waiting, ({ count, takers }) => takers.length > 0 ? 0 : count),
      queue.length,
    );
    // Only a Node whose pod bears no pool's name may count for several.
    const named = plan.nodeKinds.filter(({ workload, stereotype }) =>
      triggers.some(({ name, browserName }) => name === workload?.name && browserName === stereotype.name)
    );
    assert.ok(named.every(({ pools }) => pools.length === 1));
  }));
});

Deno.test("no surprise: where triggers, stereotypes and requests agree, the new Nodes are KEDA's", async () => {
  const pool = fc.tuple(
    described.map(({ "acme:team": _, ...keys }) => keys),
    fc.nat(3),
    fc.nat(3),
    fc.nat(6),
  );
  const pools = fc.uniqueArray(pool, {
    minLength: 1,
    maxLength: 4,
    selector: ([keys]) => JSON.stringify(keys),
  });
  await fc.assert(fc.property(pools, (pools) => {
    // A request that another pool's free slot can run goes there, so each pool gets at least its own slots' worth.
    const nodes = pools.flatMap((
      [stereotype, idle, used],
    ) => [...times(idle, { stereotype }), ...times(used, { stereotype, busy: 1 })]);
    const queue = [
      ...pools.flatMap(([keys, idle]) => times(idle, keys)),
      ...pools.flatMap(([keys, , , more]) => times(more, keys)),
    ];
    const newNodes = (counting) =>
      demands(pools.map(([keys], i) => ({ ...keys, name: `p${i}`, counting })), nodes, queue).map((
        { newNodes },
      ) => newNodes);
    assert.deepEqual(newNodes("fleet"), newNodes("keda"));
  }));
});

Deno.test("no theft: another namespace takes neither a pool's Nodes nor what KEDA's rule gives it", async () => {
  await fc.assert(
    fc.property(described, fleets("thief"), nodes, fc.nat(5), (keys, thieves, nodes, waiting) => {
      const victim = asTrigger(keys, "pool1", "victim");
      // Its own pods register what its trigger says, and more.
      const grid = nodes.map((node) =>
        node.stereotype["se:containerName"]?.startsWith("pool1")
          ? { ...node, stereotype: { ...node.stereotype, ...keys } }
          : node
      );
      const [[alone], [beside]] = [[victim], [victim, ...thieves]].map((triggers) =>
        planOf(sampleResponse(grid, times(waiting, keys)), triggers).pools
      );
      assert.deepEqual(
        [beside.numbers[0].demand.claimed, beside.census.states],
        [alone.numbers[0].demand.claimed, alone.census.states],
      );
    }),
  );
});

Deno.test("a plain and a pinned pool: free slots, each request to its pool, and KEDA's number beside ours", () => {
  const pinned = { ...CHROME, browserVersion: "130.0" };
  const nodes = [
    busy(STOCK, "chrome-k8vl9-w2x7b"),
    busy(STOCK, "chrome-k8vl9-z4n5c", { busy: 0 }),
    busy({ ...STOCK, ...pinned }, "chrome-130-p2c4d-x7k9m"),
  ];
  const queue = [
    ...times(3, CHROME),
    { ...CHROME, browserVersion: "130" },
    { ...CHROME, platformName: "windows" },
  ];
  const { pools, waiting } = planOf(sampleResponse(nodes, queue), [
    { name: "chrome", ...CHROME },
    { name: "chrome-130", ...pinned },
  ]);
  assert.deepEqual(pools.map(({ numbers: [{ demand, kedaMetric }] }) => [demand.metric, kedaMetric]), [
    [4, 3],
    [2, 1],
  ]);
  assert.deepEqual(
    waiting.filter(({ fate }) => fate === "unclaimed").map(({ request }) => request.platform),
    ["windows"],
  );
});

Deno.test("kinds of fleet", async (t) => {
  const named = (name, keys, namespace) => ({ name, namespace, ...keys });
  const [job, replica] = [
    (name) => `${name}-`.slice(0, 58) + "kxw2z",
    (name) => `${name}-7d9f8c6b54-`.slice(0, 58) + "kxw2z",
  ];
  const long = "a-release-with-a-really-long-name-selenium-node-chrome-latest";
  const cases = {
    "twins share requests so that they come out even, and each counts its own pods": [
      [named("spot", LINUX), named("fixed", { browserName: "Chrome", platformName: "Linux" })],
      [busy(STOCK, job(job("spot")))],
      times(3, CHROME),
      [2, 2],
    ],
    "two tags on one request start one Node": [
      [named("team", TAGGED), named("zone", { ...LINUX, capabilities: '{"acme:zone":1}' })],
      [],
      [{ ...LINUX, ...TEAM, "acme:zone": 1 }],
      [1, 0],
    ],
    "a tag is compared as the Grid compares it": [[TAGGED], [], [{ ...LINUX, "acme:team": "A" }], [1]],
    "a pool without downloads leaves them to one with": [
      [named("without", { ...CHROME, enableManagedDownloads: "false" }), named("with", STOCK)],
      [],
      [{ ...CHROME, "se:downloadsEnabled": true }],
      [0, 1],
    ],
    "a pool that is sure to run a request goes before one that might": [
      [named("any", CHROME), named("pinned", STOCK)],
      [],
      [LINUX],
      [0, 1],
    ],
    "versions are compared as numbers": [
      ["99.0", "131.0", "beta"].map((browserVersion) => named(browserVersion, { ...CHROME, browserVersion })),
      [],
      [CHROME],
      [0, 1, 0],
    ],
    "a short version in the trigger covers its Nodes' long one": [
      [{ ...CHROME, browserVersion: "131" }],
      [busy({ ...STOCK, browserVersion: "131.0.6778" })],
      [{ ...CHROME, browserVersion: "131.0.6778" }, { ...CHROME, browserVersion: "131.1" }],
      [2],
    ],
    "a slot with the sessionBrowserName serves the browserName": [
      [{ browserName: "MicrosoftEdge", sessionBrowserName: "msedge" }],
      [{ stereotype: { browserName: "msedge" } }],
      times(2, { browserName: "MicrosoftEdge" }),
      [2],
    ],
    "Windows 10 and Windows 11 are one group to KEDA, and two pools to us": [
      ["10", "11"].map((n) => named(`win${n}`, { ...CHROME, platformName: `Windows ${n}` })),
      [busy({ ...CHROME, platformName: "Windows 11" })],
      times(2, { ...CHROME, platformName: "win10" }),
      [2, 1],
    ],
    "a request for one host starts no Node": [
      [CHROME],
      [busy({ ...STOCK, "container:hostname": "a" }, job(job("pool")))],
      [{ ...CHROME, "container:hostname": "b" }],
      [1],
    ],
    "an empty request starts none": [[{}], [], [{}], [0]],
    "a DOWN Node counts while it has a session, and takes no request": [
      [CHROME],
      [busy(STOCK, undefined, { status: "DOWN" }), { stereotype: STOCK, status: "DOWN" }],
      [CHROME],
      [2],
    ],
    "nodeMaxSessions wins over the size that was seen": [
      [{ ...CHROME, nodeMaxSessions: "2" }],
      [busy(STOCK, undefined, { slots: 4, busy: 4 })],
      times(4, CHROME),
      [3],
    ],
    "a pool's pod is its own, even where the trigger says otherwise": [
      [{ ...CHROME, browserVersion: "latest" }],
      [busy(STOCK, replica("pool"))],
      [],
      [1],
    ],
    "a StatefulSet's pods are known by name": [
      [named("a", CHROME), named("b", STOCK)],
      [busy(STOCK, "a-0"), busy(STOCK, "a-12")],
      [],
      [2, 0],
    ],
    "a name is not taken for a longer one": [
      [named("chrome", CHROME), named("chrome-131", LINUX)],
      [busy(STOCK, job(job("chrome-131")))],
      [],
      [0, 1],
    ],
    "a pod of the same name but another browser is not the pool's": [
      [CHROME],
      [busy({ browserName: "firefox" }, replica("pool"))],
      [],
      [0],
    ],
    "one name in two namespaces is told apart by the stereotype": [
      [named("node", STOCK, "a"), named("node", { ...STOCK, browserVersion: "130.0" }, "b")],
      [busy(STOCK, job(job("node")))],
      [],
      [1, 0],
    ],
    "names that are cut to the same text are told apart by the stereotype": [
      [named(`${long}-a`, STOCK), named(`${long}-b`, { ...STOCK, browserVersion: "130.0" })],
      [busy(STOCK, job(job(`${long}-a`)))],
      [],
      [1, 0],
    ],
    "a pool that has no named Nodes counts all that it describes": [
      [LINUX],
      [busy(LINUX), busy(STOCK, "lab"), busy(STOCK, replica("nodes"))],
      [],
      [3],
    ],
    "one with named replicas counts another Deployment's too, but no nameless Node": [
      [LINUX],
      [busy(LINUX, replica("pool")), busy(STOCK, "lab"), busy(STOCK, replica("nodes"))],
      [],
      [2],
    ],
    "one with named Jobs counts no others": [
      [LINUX],
      [busy(LINUX, job(job("pool"))), busy(STOCK, "lab"), busy(STOCK, replica("nodes"))],
      [],
      [1],
    ],
    "a pool with KEDA's number keeps what that gives it, and takes nothing else": [
      [named("old", { ...LINUX, counting: "keda" }), named("team", TAGGED), named("pinned", STOCK)],
      [],
      [{ ...LINUX, ...TEAM }, LINUX, CHROME],
      [2, 0, 1],
    ],
  };
  for (const [name, [triggers, nodes, queue, expected]] of Object.entries(cases)) {
    await t.step(name, () => assert.deepEqual(metrics(triggers, nodes, queue), expected));
  }

  await t.step("a pod is known by a name of any length, and never taken for the other kind", () => {
    for (let length = 1; length <= 63; length++) {
      const name = `${long}-crwlr`.slice(-length).replace(/^-/, "a");
      const resources = new Set([name.slice(0, 58)]);
      for (const [kind, pod] of [["job", job(job(name))], ["replica", replica(name)]]) {
        const workload = workloadOf(pod, resources);
        assert.equal(workload.name, name.slice(0, 58), pod);
        assert.ok(workload.kind === kind || length > 51 && workload.kind === "either", pod);
      }
    }
  });
});
