// The edges of `explain`'s findings: when one is left out, which pool it names, and which words it chooses.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { reportOn } from "../../src/cli/explain/counted.ts";
import { readTrigger } from "../../src/cli/explain/trigger.ts";
import { findTriggers } from "../../src/manifests/triggers.ts";
import { readSnapshot } from "../support/data.ts";
import { external, podsOf, scaledJob } from "../support/explain.ts";
import { CHROME, FIREFOX, LINUX, TAGGED, times, V140, V141, version, WINDOWS } from "../support/steps.ts";

const KEDA = { counting: "keda" };
const DOWNLOADS = { "se:downloadsEnabled": true };
const BUSY = { busy: 1 };
const NOW = Date.UTC(2026, 0, 1);
const job = (name, metadata, spec, more) => scaledJob(name, metadata, { spec, ...more });
const object = (name, metadata, spec, more) => job(name, metadata, spec, { kind: "ScaledObject", ...more });

/** A case is manifests, Nodes and a queue, and then a pattern for each finding. Those in doubt begin with `maybe`. */
function testFindings(title, cases) {
  Deno.test(title, async (t) => {
    for (const [name, [objects, nodes, queue, ...patterns]] of Object.entries(cases)) {
      await t.step(name, () => {
        const triggers = findTriggers(objects, NOW).map((manifest) => readTrigger(manifest, "fleet"));
        const snapshot = readSnapshot(sampleResponse(nodes.flat(), queue), undefined, ["acme:team"]);
        const { findings, unsure } = reportOn("Grid", triggers, snapshot);
        const lines = [...findings, ...unsure].map(({ type, effect, count, triggers, problem, fix }, i) =>
          `${i < findings.length ? "" : "maybe "}${type} ${count} ${triggers} ${effect}: ${problem} ${fix}`
        );
        assert.equal(lines.length, patterns.length, lines.join("\n"));
        lines.forEach((line, i) => assert.match(line, patterns[i]));
      });
    }
  });
}

const ON_THE_WAY = /^maybe no-new-nodes/;

testFindings("a request that no pool takes", {
  "is nearest to the closest version, though another comes first": [
    ["100.0", "150.0", "140.0"].map((each, i) => job(`v${i}`, version(each))),
    [],
    [V141],
    /^unclaimed 1 v2 .* browserVersion is "141.0" in the request and "140.0" in the trigger.* add a pool/,
  ],
  "but first to the pool that differs in the fewest keys": [
    [job("two", { ...WINDOWS, browserVersion: "140.0" }), job("one", version("99.0"))],
    [],
    [V141],
    /^unclaimed 1 one /,
  ],
  "is not meant for a pool whose capabilities it lacks": [
    [job("a", TAGGED)],
    podsOf("a", 1, LINUX, BUSY),
    [LINUX],
    /^unclaimed 1 a .* acme:team is not set in the request/,
  ],
  "may be the tests' mistake": [
    [job("a", V140), job("edge", { browserName: "MicrosoftEdge" })],
    [],
    [{ browserName: "Edge" }, {}, { ...CHROME, browserVersion: "Latest" }, { browserName: "safari" }],
    /ask for browserName "MicrosoftEdge".$/,
    /nearest is .* send W3C capabilities/,
    /leave out browserVersion/,
    /No trigger names this browser.* add a pool/,
  ],
  "needs only the trigger changed, if the Nodes manage downloads": [
    [job("a", { ...LINUX, enableManagedDownloads: "false" })],
    podsOf("a", 1, { ...LINUX, ...DOWNLOADS }, BUSY),
    [{ ...LINUX, ...DOWNLOADS }],
    /^unclaimed .* true in the request and false in the pool.* set enableManagedDownloads: "true"/,
  ],
  "is only in doubt while the pool's Nodes may be static ones": [
    [job("a", LINUX)],
    [{ stereotype: LINUX, busy: 1 }],
    [{ ...LINUX, ...DOWNLOADS }],
    /^maybe will-not-run .* it starts a trial Node. .* and any static ones like them, SE_NODE_ENABLE/,
  ],
});

testFindings("requests that wait", {
  "are held back by a threshold only while it keeps the pool inactive": [
    [job("a", { ...LINUX, activationThreshold: "2" })],
    [],
    times(3),
    ON_THE_WAY,
  ],
  "and never where an HPA is running": [
    [
      object("a", { ...LINUX, activationThreshold: "5" }, { minReplicaCount: "1" }),
      object("b", { ...FIREFOX, activationThreshold: "5" }),
    ],
    [],
    [LINUX, FIREFOX],
    /^activation-threshold 1 b /,
  ],
  "are not claimed twice by a pool that is inactive": [
    [job("a", { ...LINUX, ...KEDA }), job("b", { ...LINUX, ...KEDA, activationThreshold: "2" })],
    [],
    [LINUX],
    /^activation-threshold 1 b /,
    ON_THE_WAY,
  ],
  "at a maximum are told one with room for the spares and the minimum": [
    [job("a", { ...LINUX, spareNodes: "3", maxNodes: "2" }, { maxReplicaCount: "2", minReplicaCount: "1" })],
    podsOf("a", 2, LINUX, BUSY),
    times(2),
    /^at-maximum 2 a .* has 2 Nodes and needs 2 more.*maxReplicaCount: 12 and set maxNodes: "12"/,
  ],
  "of which those that free slots take are not counted": [
    [object("a", LINUX, { maxReplicaCount: "2", minReplicaCount: "1" })],
    podsOf("a", 2, LINUX, { replicas: true }),
    times(3),
    /^at-maximum 1 a .* set spec.maxReplicaCount: 3\./,
    /^maybe unused-slots 2 a .* the Node may refuse them/,
  ],
  "beside a free slot may be meeting an old Grid, or an alias": [
    [job("a", V140), job("edge", { browserName: "MicrosoftEdge", sessionBrowserName: "msedge" })],
    [podsOf("a", 1, V140), podsOf("edge", 1, { browserName: "msedge" })],
    [version("140"), { browserName: "MicrosoftEdge" }],
    /^maybe unused-slots 1 a .* exact version before 4.32/,
    /^maybe unused-slots 1 edge .* the name that the Node registers/,
  ],
});

const two = (calculation, more) => ({
  scalingStrategy: { multipleScalersCalculation: calculation },
  triggers: [external({ ...LINUX, ...more }), external({ ...FIREFOX, ...more })],
});
const UNTIL_READY = { strategy: "accurate", pendingPodConditions: ["Ready"] };
const OFF = { ...LINUX, includeOngoingSessions: "false" };
const fourSlots = podsOf("a", 1, LINUX, { slots: 4, busy: 1 });

testFindings("a manifest", {
  "may have AverageValue, several triggers under an HPA, or one under min": [
    [
      object("a", LINUX, two("min", KEDA), { metricType: "AverageValue" }),
      object("b", WINDOWS, {}, { metricType: "AverageValue" }),
      job("c", V140, { scalingStrategy: { multipleScalersCalculation: "min" } }),
    ],
    [],
    [],
  ],
  "may not take the largest of KEDA's numbers": [
    [job("a", LINUX, two("max", KEDA))],
    [],
    [],
    /^combined-triggers 2 .* takes the max/,
  ],
  "without ongoing sessions harms Jobs and replicas in different ways": [
    [job("a", OFF), object("b", { ...OFF, ...FIREFOX })],
    [],
    [],
    /^strategy 1 a blocks: .* KEDA makes too few Jobs/,
    /^strategy 1 b blocks: .* KEDA scales away Nodes/,
  ],
  "with too high a nodeMaxSessions blocks tests": [
    [job("a", { ...LINUX, nodeMaxSessions: "5" })],
    fourSlots,
    [],
    /^node-max-sessions 1 a blocks: .* too few are started.* set nodeMaxSessions: "4"/,
  ],
  "with too low a one wastes money, unless its Jobs drain early": [
    [job("a", { ...LINUX, nodeMaxSessions: "3" })],
    fourSlots,
    [],
    /^node-max-sessions 1 a wastes: .* too many are started, unless they drain.* set nodeMaxSessions: "4"/,
  ],
  "needs none where the scaler sees the size": [[job("a", LINUX)], fourSlots, []],
  "may keep idle Nodes by a cron trigger": [
    [job("a", LINUX, { triggers: [external(LINUX), { type: "cron" }] })],
    podsOf("a", 8, LINUX),
    [],
  ],
  "with a threshold has no Deployment's fault if its Nodes are Jobs": [
    [job("a", { ...LINUX, activationThreshold: "5" })],
    podsOf("a", 2, LINUX, BUSY),
    [],
  ],
  "is told to migrate, where a built-in trigger cannot take the key": [
    [job("a", LINUX, { scalingStrategy: { strategy: "eager" } }, { type: "selenium-grid" })],
    [],
    [],
    /^strategy 1 a .* eager makes Jobs .*Move the trigger to this scaler.* KEDA 2.19 .* postStart/,
  ],
  "or where it needs ongoing sessions left out": [
    [job("a", LINUX, { scalingStrategy: UNTIL_READY }, { type: "selenium-grid" })],
    [],
    [],
    /^strategy 1 a .* Move the trigger to this scaler.* set includeOngoingSessions: "false"/,
  ],
  "with KEDA's number may overlook a busy Node that is only perhaps its own": [
    [job("a", { ...CHROME, ...KEDA })],
    [{ stereotype: V140, busy: 1 }],
    [],
    /^maybe uncounted-nodes 1 a .* They are static, or else pods of a/,
  ],
});

const typed = (key, ...patterns) => [[job("a", { ...LINUX, [key]: "1" })], [], [], ...patterns];
const slip = (key, meant) =>
  typed(key, RegExp(`^misspelt-key 1 a .* It looks like ${meant}\\. If you meant`));
const other = (key) =>
  typed(key, RegExp(`^ignored-key 1 a wastes: Nothing reads the key "${key}". In its manifest, remove`));

testFindings("a key that nothing reads", {
  "may lack a letter": slip("nodeMaxSesions", "nodeMaxSessions"),
  "or swap two": slip("browserVerison", "browserVersion"),
  "or be in another case": slip("MAX_NODES", "maxNodes"),
  "or be cut short": slip("browserVers", "browserVersion"),
  ...Object.fromEntries(
    ["minNodes", "nodeMinSessions", "excludeOngoingSessions", "safeSsl", "deactivationThreshold", "threshold"]
      .map((key) => [`but ${key} means something else`, other(key)]),
  ),
  "and is no slip for a key that the trigger has too": other("platfromName"),
});

const named = (name, modifiers) =>
  object(
    name,
    {},
    {
      triggers: [external({ browserName: name }, { name: "grid" }), { type: "cron", name: "night" }],
      advanced: { scalingModifiers: { target: "1", ...modifiers } },
    },
  );
const fallback = (name, more) =>
  object(name, { browserName: name }, { fallback: { failureThreshold: "3", replicas: "2", ...more } });
const hub = (container, namespace) => ({
  kind: "Deployment",
  metadata: { name: "hub", namespace },
  spec: { template: { spec: { containers: [{ image: "selenium/hub:4", ...container }] } } },
});
const REJECT = { env: [{ name: "SE_REJECT_UNSUPPORTED_CAPS", value: "True" }] };
const inTeam = { about: { namespace: "team" } };

testFindings("a resource", {
  "has a maxNodes above or below its maximum": [
    ["30", "10", "20"].map((maxNodes, i) =>
      job(`p${i}`, { browserName: `p${i}`, maxNodes }, { maxReplicaCount: "20" })
    ),
    [],
    [],
    /^max-nodes 1 p0 blocks: maxNodes is 30, but maxReplicaCount is 20.* set maxNodes: "20"/,
    /^max-nodes 1 p1 wastes: .* still has room/,
  ],
  "has a formula that can give less than its trigger": [
    [
      named("capped", { formula: "min(grid, 5)" }),
      named("chosen", { formula: "night > 0 ? night : grid" }),
      named("halved", { formula: "grid", target: "2" }),
      named("without", { formula: "night" }),
      named("added", { formula: "grid + night" }),
      named("larger", { formula: "max(grid, night)" }),
    ],
    [],
    [],
    ...["capped", "chosen", "halved", "without"].map((name) =>
      RegExp(`^combined-triggers 1 ${name}.* formula`)
    ),
  ],
  "has a fallback that can shrink it": [
    [
      fallback("plain"),
      fallback("lower", { behavior: "currentReplicasIfLower" }),
      fallback("higher", { behavior: "currentReplicasIfHigher" }),
      fallback("current", { behavior: "currentReplicas" }),
      fallback("all", { replicas: "100" }),
    ],
    [],
    [],
    /^static-fallback 2 plain,lower .* After 3 failed polls.* to 2/,
  ],
  "cannot leave zero beside a hub that rejects, unless it keeps a minimum": [
    [job("a", LINUX), job("b", FIREFOX, { minReplicaCount: "1" }), hub(REJECT)],
    [],
    [],
    /^hub-rejects 1 a /,
  ],
  "nor if the hub has that as an option": [
    [job("a", LINUX), hub({ env: [{ name: "SE_OPTS", value: "--reject-unsupported-caps true" }] })],
    [],
    [],
    /^hub-rejects 1 a /,
  ],
  "or from a ConfigMap": [
    [job("a", LINUX), hub({ envFrom: [{ configMapRef: { name: "c" } }] }), {
      kind: "ConfigMap",
      metadata: { name: "c" },
      data: { SE_REJECT_UNSUPPORTED_CAPS: "true" },
    }],
    [],
    [],
    /^hub-rejects 1 a /,
  ],
  "but another namespace's hub is not its own": [[job("a", LINUX, {}, inTeam), hub(REJECT, "other")], [], []],
  "and a Node ignores that variable": [
    [job("a", LINUX), hub({ ...REJECT, image: "selenium/node-edge:4" })],
    [],
    [],
  ],
});

const NODE = { name: "node", image: "selenium/node-chrome:4" };
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const inQa = { about: { namespace: "qa", generation: "2" } };
const pool = (more, container = NODE) =>
  job("a", LINUX, { jobTargetRef: { template: { spec: { containers: [container] } } }, ...more }, inQa);
const oldJob = (id) => ({
  kind: "Job",
  metadata: {
    name: `a-${id}`,
    namespace: "qa",
    labels: { "scaledjob.keda.sh/name": "a" },
    annotations: { "scaledjob.keda.sh/generation": "1" },
  },
  spec: { template: { spec: { containers: [NODE] } } },
});
const edited = pool({}, { ...NODE, image: "selenium/node-chrome:5" });
const pod = (id, phase, state) => ({
  kind: "Pod",
  metadata: {
    name: `a-${id}-bbbbb`,
    namespace: "qa",
    labels: { "scaledjob.keda.sh/name": "a" },
    ownerReferences: [{ kind: "Job", name: `a-${id}` }],
    creationTimestamp: ago(20),
  },
  spec: { containers: [NODE] },
  status: { phase, containerStatuses: [{ name: "node", state }] },
});
const waiting = (reason, id = "bbbbb") => pod(id, "Pending", { waiting: { reason } });
const running = (seconds) => pod("bbbbb", "Running", { running: { startedAt: ago(seconds) } });
const failed = pod("bbbbb", "Failed", { terminated: { exitCode: "1", finishedAt: ago(10) } });
const quota = (key, hard, used, spec) => ({
  spec,
  kind: "ResourceQuota",
  metadata: { name: "team", namespace: "qa" },
  status: { hard: { [key]: hard }, used: { [key]: used } },
});

testFindings("a pod", {
  "that is stuck settles why no Node comes, and its Job is left until the template is corrected": [
    [pool(), waiting("ErrImagePull")],
    [],
    [LINUX],
    /^image-not-pulled 1 .* Correct the image .* run explain again(?!.*delete)/,
  ],
  "that was evicted is no reason why none comes now": [
    [pool({ maxReplicaCount: "1" }), { ...failed, status: { ...failed.status, reason: "Evicted" } }],
    [],
    times(2),
    /^evicted 1 /,
    /^at-maximum 2 /,
  ],
  "that may be on its way settles nothing": [
    [pool(), running(20)],
    [],
    [LINUX],
    /^maybe not-registered 1 .* has run for 20 s/,
    ON_THE_WAY,
  ],
  "that is stuck under a maximum makes a higher one no cure": [
    [pool({ maxReplicaCount: "1" }), waiting("ErrImagePull")],
    [],
    times(2),
    /^image-not-pulled/,
  ],
  "of an old Job is to be deleted, unless its Node has run": [
    [edited, oldJob("bbbbb"), oldJob("ccccc"), waiting("ErrImagePull"), waiting("CrashLoopBackOff", "ccccc")],
    [],
    [LINUX],
    /^dead-jobs 1 .* changed in containers, .*`kubectl -n qa delete job a-bbbbb`.$/,
    /^crashing 1 (?!.*delete)/,
  ],
  "that differs from its template may only have met a webhook": [
    [edited, waiting("ErrImagePull")],
    [],
    [LINUX],
    /^image-not-pulled 1 /,
  ],
  "whose Job is older than an edit elsewhere has no old template": [
    [pool(), oldJob("bbbbb"), waiting("ErrImagePull")],
    [],
    [LINUX],
    /^image-not-pulled 1 /,
  ],
  "that failed with an old template is history": [[edited, oldJob("bbbbb"), failed], [], []],
  "that crashes gets the cure for its cause": [
    [pool(), waiting("CreateContainerConfigError")],
    [],
    [],
    /^crashing 1 .* "CreateContainerConfigError" .*kubectl -n qa describe pod/,
  ],
  "or else the log of its last run": [
    [pool(), waiting("CrashLoopBackOff")],
    [],
    [],
    /^crashing 1 .*kubectl -n qa logs a-bbbbb-bbbbb -c node --previous/,
  ],
  "that has failed holds no place, so a full quota keeps the next one out": [
    [pool({}, { ...NODE, resources: { limits: { memory: "1G" } } }), failed, quota("memory", "1G", "1G")],
    [],
    [LINUX],
    /^crashing 1 /,
    /^quota 1 .* needs 1 more pod, .* raise the quota: .*"memory":"1908Mi"/,
  ],
});

const classed = (priorityClassName) =>
  pool({ jobTargetRef: { template: { spec: { priorityClassName, containers: [NODE] } } } });
const scoped = (scopeName, operator, ...values) =>
  quota("pods", "30", "30", { scopeSelector: { matchExpressions: [{ scopeName, operator, values }] } });
const ON_LIMITS = quota("limits.cpu", "40", "0");
const DEFAULTS = {
  kind: "LimitRange",
  metadata: { name: "d" },
  spec: { limits: [{ default: { cpu: "1" } }] },
};
const LIMITED = { ...NODE, resources: { limits: { cpu: "1" } } };
const needing = (objects, ...patterns) => [objects, [], [LINUX], ...patterns];

testFindings("a quota", {
  "is full for the pods of its priority class": needing([
    classed("node"),
    scoped("PriorityClass", "In", "node"),
  ], /^quota 1 .* pods: 30 of 30/),
  "but not for others": needing([classed("hub"), scoped("PriorityClass", "In", "node")], ON_THE_WAY),
  "unless it is for all but that class": needing(
    [classed(), scoped("PriorityClass", "NotIn", "node")],
    /^quota 1 /,
  ),
  "with a scope that is not understood is only in doubt": needing(
    [pool(), scoped("CrossNamespacePodAffinity", "Exists")],
    /^maybe quota/,
    ON_THE_WAY,
  ),
  "on limits refuses pods that state none": needing(
    [pool(), ON_LIMITS],
    /^quota 1 .* counts limits.cpu, which not every container .* LimitRange/,
  ),
  "but not those that do": needing([pool({}, LIMITED), ON_LIMITS], ON_THE_WAY),
  "nor those that get a default": needing([pool(), ON_LIMITS, DEFAULTS], ON_THE_WAY),
  "as a pod may show": needing([pool(), ON_LIMITS, {
    ...waiting("ContainerCreating"),
    spec: { containers: [LIMITED] },
  }], ON_THE_WAY),
});
