// Advice must be safe to follow. Each fix that edits a manifest or an image is applied to random faulty set-ups.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { findTriggers } from "../../src/manifests/triggers.ts";
import { reportOn } from "../../src/cli/explain/counted.ts";
import { readTrigger } from "../../src/cli/explain/trigger.ts";
import { keysOf } from "../../src/counting/match/trigger.ts";
import { SnapshotReader } from "../../src/snapshot/reader.ts";
import { randomFleet } from "../model/fleets.ts";
import { runs } from "../model/grid.ts";
import { randomOf } from "../model/random.ts";
import { podsOf, scaledJob } from "../support/explain.ts";

const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 200);
const DOWNLOADS = { "se:downloadsEnabled": true };

/** What people get wrong in a trigger's metadata. */
const SLIPS = [
  { counting: "keda" },
  { counting: "keda", spareNodes: "2" },
  { activationThreshold: "3" },
  { threshold: "1" },
  { enableManagedDownloads: "false" },
  { enableManagedDownload: "false" },
  { includeOngoingSessions: "false" },
  { includeOngoingSessions: "true" },
  { includeOngoingSession: "false" },
  { nodeMaxSessions: "2" },
  { nodeMaxSession: "3" },
  { sessionsPerNode: "4" },
  { browserVerison: "130.0" },
  { platfromName: "Windows 11" },
  { platform: "linux" },
  { capabilites: '{"acme:team": "a"}' },
  { countng: "keda" },
  { requestMatching: "grid" },
  { spareNodes: "auto" },
];
const ROLLOUTS = [
  {},
  { rollout: { strategy: "gradual" } },
  { rolloutStrategy: "gradual" },
  { rolloutStrategy: "default", rollout: { strategy: "gradual" } },
];
const MINIMA = [{}, {}, { minReplicaCount: "1" }, { minReplicaCount: "1", idleReplicaCount: "0" }];
const DRAINING = {
  terminationGracePeriodSeconds: "3600",
  containers: [{ lifecycle: { preStop: { exec: {} } } }],
};
const ANOTHER_SCALERS = ["a", "b"].map((name) =>
  scaledJob(`foreign-${name}`, { scalerAddress: "selenium-own-scaler:6000", metric: name, threshold: "1" })
);
const MIGRATE = "Move the trigger to this scaler";

function faultySetUp(seed) {
  const { pick, between } = randomOf(seed + 5e5);
  const { pools, statics, suites } = randomFleet(seed);
  const ofAll = pick([{}, {}, {}, { counting: "keda" }]);
  const isBuiltIn = pick([false, false, false, true]);
  const manifests = pools.map((pool, i) => {
    Object.assign(pool, { name: `pool-${i}`, busy: pick([0, 0, 1, 2]), drains: pick([true, false]) });
    Object.assign(pool.image, pick([{}, DOWNLOADS]), pick([{}, {}, {}, { browserVersion: "130.0" }]));
    const isJob = pool.kind === "job";
    const slips = isBuiltIn ? {} : { ...ofAll, ...pick(SLIPS), ...pick([{}, {}, ...SLIPS]) };
    const manifest = scaledJob(
      pool.name,
      { ...pool.metadata, ...slips },
      {
        kind: isJob ? "ScaledJob" : "ScaledObject",
        strategy: isJob && pool.strategy,
        about: { annotations: pick([{}, {}, {}, {}, { "autoscaling.keda.sh/paused": "true" }]) },
        spec: {
          maxReplicaCount: pick(["2", "100", "100"]),
          ...structuredClone(pick(isJob ? ROLLOUTS : MINIMA)),
        },
        metricType: pick(["", "", "AverageValue", "Value"]),
        ...isBuiltIn && { type: "selenium-grid" },
      },
    );
    manifest.spec.triggers.push(...pick([[], [], [{ type: "cron" }]]));
    return manifest;
  });
  // By KEDA's rule a short version fits several pools, and a tagged request an untagged pool too.
  const { says, tag } = pools[0];
  const shared = { ...says, ...tag, ...pick([{}, { browserVersion: "13" }]) };
  const queue = [shared, ...suites.map(({ capabilities }) => capabilities)].flatMap((capabilities) =>
    Array(between(1, 3)).fill({ ...capabilities, ...pick([{}, {}, DOWNLOADS]) })
  );
  return { pools, manifests, statics, queue };
}

/** Every Node is full, so that each request needs a new one. */
function explained({ pools, manifests, statics, queue }) {
  const deployments = pools.map(({ name, drains }) => (
    { kind: "Deployment", metadata: { name }, spec: { template: { spec: drains ? DRAINING : {} } } }
  ));
  const triggers = findTriggers([...manifests, ...deployments, ...ANOTHER_SCALERS])
    .map((manifest) => readTrigger(manifest, "fleet"));
  const nodes = [
    ...pools.flatMap(({ name, busy, image, slots, kind }) =>
      podsOf(name, busy, image, { slots, busy: slots, replicas: kind === "replica" })
    ),
    ...statics.map((node) => ({ ...node, busy: node.slots })),
  ];
  const reader = new SnapshotReader(triggers.flatMap(({ trigger }) => keysOf(trigger)));
  reader.push(new TextEncoder().encode(sampleResponse(nodes, queue)));
  return reportOn("Grid", triggers, reader.end());
}

/** The rows of what KEDA is told today, which for a built-in trigger is not what `explain` previews. */
function today(setUp) {
  const manifests = structuredClone(setUp.manifests);
  for (const { spec: { triggers: [trigger] } } of manifests) {
    if (trigger.type !== "external") trigger.type = "external", trigger.metadata.counting = "keda";
  }
  return explained({ ...setUp, manifests });
}

function put(root, path, value) {
  const parent = path.slice(0, -1).reduce((object, key) => object[key] ??= {}, root);
  if (value === undefined) delete parent[path.at(-1)];
  else parent[path.at(-1)] = typeof value === "number" ? `${value}` : value;
}

/** Does what a fix says to a pool's pods, and tells whether it says anything of them. */
function changePods({ pools, manifests, statics }, pool, { fix, differences }) {
  const image = { ...pool.image };
  if (fix.includes("register what its trigger says")) {
    const { metadata } = manifests[pools.indexOf(pool)].spec.triggers[0];
    const wanted = { ...metadata, ...JSON.parse(metadata.capabilities ?? "{}") };
    for (const { field } of differences) pool.image[field] = wanted[field];
  }
  if (fix.includes('register platformName "linux"')) pool.image.platformName = "linux";
  if (fix.includes("SE_NODE_ENABLE_MANAGED_DOWNLOADS=true")) Object.assign(pool.image, DOWNLOADS);
  if (fix.includes("static ones")) {
    for (const { stereotype } of statics) Object.assign(stereotype, DOWNLOADS);
  }
  if (fix.includes("hpa.platformName")) {
    manifests[pools.indexOf(pool)].spec.triggers[0].metadata.platformName = "linux";
  }
  if (fix.includes("first add a pool")) {
    const { browserName, browserVersion, platformName } = image;
    pools.push({ ...pool, name: "added", kind: "job", image, busy: 0 });
    manifests.push(scaledJob("added", { browserName, browserVersion, platformName }));
  }
  pool.drains ||= fix.includes("preStop");
  return /register |SE_NODE_|preStop/.test(fix);
}

/** Does what the fix says, and checks that its edits say the same, and that the change itself ends no test. */
function applied(setUp, { fix, edits = [], triggers, differences }) {
  const changed = structuredClone(setUp);
  setUp.manifests.forEach((before, i) => {
    const { kind, metadata: { name, annotations }, spec } = changed.manifests[i];
    const [trigger] = spec.triggers;
    const isAmong = (names) => names.some((each) => each.split("[")[0] === name);
    for (const { in: place, key, value, of = triggers } of edits) {
      const said = value === undefined ? key : `${key}: ${JSON.stringify(value)}`;
      assert.ok(fix.includes(said), fix);
      if (!isAmong(of)) continue;
      const root = { annotations, spec, trigger, metadata: trigger.metadata }[place];
      put(root, place === "spec" ? key.split(".") : [key], value);
    }
    if (isAmong(triggers) && fix.includes(MIGRATE)) trigger.type = "external";
    const rolls = isAmong(triggers) && changePods(changed, changed.pools[i], { fix, differences });
    if (kind === "ScaledObject") {
      return assert.ok(!rolls || setUp.pools[i].drains || fix.includes("until no test runs"), fix);
    }
    if (!rolls && JSON.stringify(spec) === JSON.stringify(before.spec)) return;
    for (const [, key] of fix.matchAll(/needs (\S+): gradual/g)) put(spec, key.split("."), "gradual");
    assert.equal(spec.rolloutStrategy ?? spec.rollout?.strategy, "gradual", `${name}: ${fix}`);
  });
  return changed;
}

/**
 * Whether the request, when it comes alone, gets a pod whose image runs it. A running scaler learns from a pod
 * that does not, and then gives the request to another pool.
 */
function getsNode(setUp, request, orByLuck = false) {
  const { triggers: rows, unsure } = today({ ...setUp, queue: [request] });
  // A pool that knows only static Nodes tries one of its own.
  const trying = unsure.flatMap(({ type, triggers }) => type === "will-not-run" ? triggers : []);
  // KEDA's number may pass a threshold on another pool's sessions, which is luck that ends with them.
  const isLucky = ({ ongoing }, i) =>
    !orByLuck && setUp.manifests[i].spec.triggers[0].metadata.activationThreshold &&
    ongoing > setUp.pools[i].busy * setUp.pools[i].slots;
  const starts = rows.map(({ name, newNodes, active }, i) =>
    newNodes > 0
      ? active && !isLucky(rows[i], i)
      : trying.includes(name) && !setUp.manifests[i].spec.triggers[0].metadata.activationThreshold
  );
  if (setUp.pools.some(({ image }, i) => starts[i] && runs(image, request))) return true;
  const [pools, manifests] = [setUp.pools, setUp.manifests].map((list) => list.filter((_, i) => !starts[i]));
  return starts.includes(true) && getsNode({ ...setUp, pools, manifests }, request, orByLuck);
}

Deno.test("a fix of a manifest or an image clears its finding, and strands or overlooks nothing new", () => {
  const types = new Set();
  for (let seed = 0; seed < SEEDS; seed++) {
    const setUp = faultySetUp(seed);
    const before = explained(setUp);
    const plain = setUp.pools.map(({ says: { browserName } }) => ({ browserName }));
    const served = [...new Set(setUp.queue), ...plain].filter((request) => getsNode(setUp, request));
    assert.doesNotMatch(JSON.stringify(before), /foreign/);
    for (const finding of [...before.findings, ...before.unsure]) {
      if (!finding.edits && !/register |SE_NODE_|preStop|Move the/.test(finding.fix)) continue;
      // The recommended Job is tried in the closed loop and in a real cluster.
      if (finding.fix.includes("postStart")) continue;
      types.add(finding.type);
      const context = `seed ${seed}, after "${finding.fix}" for ${finding.triggers}`;
      const changed = applied(setUp, finding);
      const after = explained(changed);
      const isLeft = ({ type, subject, problem, triggers }) =>
        type === finding.type && triggers.some((name) => finding.triggers.includes(name)) &&
        (finding.differences ? subject === finding.subject : problem === finding.problem);
      assert.deepEqual([...after.findings, ...after.unsure].filter(isLeft), [], context);
      for (const request of served) {
        assert.ok(getsNode(changed, request, true), `${context}: ${JSON.stringify(request)}`);
      }
      const rows = [setUp, changed].map((each) => today(each).triggers);
      setUp.pools.forEach(({ busy, kind }, i) => {
        const [was, is] = rows.map((each) => each[i]);
        const { maxReplicaCount, triggers: [{ metadata }] } = changed.manifests[i].spec;
        if (finding.type === "at-maximum" && finding.triggers.includes(is.name)) {
          const tests = busy + is.newNodes;
          assert.ok(maxReplicaCount >= tests + (metadata.spareNodes ? Math.max(1, is.spare) : 0), context);
        }
        assert.ok(is.ongoing >= Math.min(was.ongoing, busy), `${context}: ${is.name} counts fewer`);
        // A number that is made of waiting requests alone covers the busy replicas only by chance.
        const isKept = ({ metric, newNodes, active }) => active && metric >= busy && metric > newNodes;
        assert.ok(
          kind === "job" || busy === 0 || isKept(is) || !isKept(was),
          `${context}: ${is.name} shrinks`,
        );
      });
    }
  }
  assert.deepEqual([...types].sort(), [
    "activation-threshold",
    "at-maximum",
    "claimed-twice",
    "ignored-key",
    "metric-type",
    "no-drain",
    "node-max-sessions",
    "paused",
    "strategy",
    "unclaimed",
    "uncounted-nodes",
    "will-not-run",
  ]);
});
