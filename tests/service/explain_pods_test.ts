// What `explain` must not make of pods. tests/e2e/explain_pods_test.ts has each finding and its cure.
import assert from "node:assert/strict";
import { dump } from "js-yaml";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { explain, scaledJob, summary } from "../support/explain.ts";
import { CHROME, queueOf } from "../support/grid.ts";

const ago = (seconds) => new Date(Date.UTC(2026, 0, 1) - seconds * 1000).toISOString();
const NODE = { name: "node", image: "selenium/node-chrome:4" };
const UNSCHEDULABLE = {
  phase: "Pending",
  conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "0/3 nodes" }],
};

const pool = (template = { containers: [NODE] }, about) => ({
  ...scaledJob("chrome", CHROME, {
    about: { namespace: "qa", ...about },
    spec: { rollout: { strategy: "gradual" }, jobTargetRef: { template: { spec: template } } },
  }),
  status: { lastActiveTime: ago(0) },
});
const pod = (id, status, { spec = { containers: [NODE] }, ...about } = {}) => ({
  kind: "Pod",
  metadata: {
    name: `chrome-${id}-bbbbb`,
    namespace: "qa",
    labels: { "scaledjob.keda.sh/name": "chrome" },
    ownerReferences: [{ kind: "Job", name: `chrome-${id}` }],
    ...about,
  },
  spec,
  status,
});
const inState = (phase, state, ready = "False") => ({
  phase,
  conditions: [{ type: "Ready", status: ready }],
  containerStatuses: [{ name: "node", state }],
});
const running = (seconds, ready = "True") =>
  inState("Running", { running: { startedAt: ago(seconds) } }, ready);
const failed = (seconds) => inState("Failed", { terminated: { exitCode: 1, finishedAt: ago(seconds) } });
const busy = ({ metadata }) => ({ stereotype: { ...CHROME, "se:containerName": metadata.name }, busy: 1 });
const quota = (hard, used, spec) => ({
  kind: "ResourceQuota",
  metadata: { name: "team", namespace: "qa" },
  spec,
  status: { hard, used },
});
const found = async (objects, response = queueOf(1)) => summary((await explain(objects, response)).findings);

Deno.test("pods that are on their way, on their way out, or another's are no finding", async () => {
  const pods = [
    pod("bbbbb", running(20)),
    pod("ccccc", inState("Pending", { waiting: { reason: "ContainerCreating" } }), {
      creationTimestamp: ago(200),
    }),
    pod("ddddd", inState("Succeeded", { terminated: { exitCode: 0 } })),
    pod("fffff", failed(3600)),
    pod("ggggg", running(600), { deletionTimestamp: ago(-30) }),
    pod("hhhhh", UNSCHEDULABLE, { namespace: "other" }),
    pod("jjjjj", UNSCHEDULABLE, { labels: {} }),
  ];
  assert.deepEqual(await found([pool(), ...pods]), []);
  pods[1].metadata.creationTimestamp = ago(400);
  assert.deepEqual(await found([pool(), ...pods, pod("kkkkk", failed(10)), pod("lllll", running(90))]), [
    "crashing 1 qa/chrome",
    "crashing 1 qa/chrome",
    "not-registered 1 qa/chrome",
  ]);
});

Deno.test("a pod whose test ended between the listing and the Grid's answer is only in doubt", async () => {
  const pods = [pod("bbbbb", running(600)), pod("ccccc", running(100))];
  const { code, unsure } = await explain([pool(), ...pods], sampleResponse([busy(pods[1])], [CHROME]));
  assert.deepEqual([code, summary(unsure)[0]], [0, "not-registered 1 qa/chrome"]);
  assert.doesNotMatch(unsure[0].fix, /delete/);
});

Deno.test("where Nodes bear no pod's name, no running Job is to be deleted", async () => {
  const corrected = pool({ containers: [{ ...NODE, image: "selenium/node-chrome:5" }] });
  const objects = [corrected, pod("bbbbb", running(600, "False")), pod("ccccc", running(600, "False"))];
  const nodes = (count) => Array(count).fill({ stereotype: CHROME, busy: 1 });
  assert.deepEqual(await found(objects, sampleResponse(nodes(2), [CHROME])), []);
  const { findings } = await explain(objects, sampleResponse(nodes(1), [CHROME]));
  assert.deepEqual(summary(findings), ["not-registered 1 qa/chrome"]);
  assert.doesNotMatch(findings[0].fix, /delete/);
  const renamed = busy({ metadata: { name: "lab" } });
  assert.deepEqual(await found(objects, sampleResponse([renamed, renamed], [CHROME])), []);
});

Deno.test("a Node that drains in a deleted pod does not stand for one that has not registered", async () => {
  const old = pod("bbbbb", running(900), { deletionTimestamp: ago(-30) });
  const response = sampleResponse([busy(old)], [CHROME]);
  assert.deepEqual(await found([pool(), old, pod("ccccc", running(600))], response), [
    "not-registered 1 qa/chrome",
  ]);
});

Deno.test("an image that admission has rewritten makes no Job dead, if the ScaledJob was never edited", async () => {
  const spec = { containers: [{ ...NODE, image: `mirror.example/${NODE.image}` }] };
  const objects = [pool(undefined, { generation: 1 }), pod("bbbbb", UNSCHEDULABLE, { spec })];
  assert.deepEqual(await found(objects), ["unschedulable 1 qa/chrome"]);
});

Deno.test("a quota is a finding only if it surely keeps out a pod that is needed", async () => {
  const asking = pool({ containers: [{ ...NODE, resources: { limits: { cpu: "1500m" } } }] });
  const full = quota({ "cpu": "4", "services": "1" }, { "cpu": "3", "services": "1" });
  const { findings } = await explain([asking, full], queueOf(3));
  assert.match(
    findings[0].fix,
    /kubectl -n qa patch resourcequota team -p '\{"spec":\{"hard":\{"cpu":"8"\}\}\}'`/,
  );
  assert.deepEqual(await found([asking, full, pod("bbbbb", running(5))]), []);
  assert.deepEqual(await found([asking, quota({ cpu: "4500m" }, { cpu: "3" })]), []);
  assert.deepEqual(
    await found([asking, quota({ pods: "0" }, { pods: "0" }, { scopes: ["BestEffort"] })]),
    [],
  );
});

Deno.test("the cluster's words stay text, and only valid names get into a command", async () => {
  const status = structuredClone(UNSCHEDULABLE);
  status.conditions[0].message = "\x1b[2J%s";
  const odd = pod("bbbbb", status, { ownerReferences: [{ kind: "Job", name: "a; echo b" }] });
  const { stdout } = await explain([pool(), odd], queueOf(1), []);
  assert.ok(stdout.includes('says "Unschedulable: \\u001b[2J%s"') && !stdout.includes("echo"), stdout);
});

Deno.test("2,000 pods of 20 kB each are within the limits, and stay readable", async () => {
  const env = Array.from(
    { length: 180 },
    (_, i) => ({ name: `SE_VARIABLE_${i}`, value: `hunter2-${i}`.repeat(5) }),
  );
  const spec = { containers: [{ ...NODE, env }] };
  const one = dump([pod("NUMBER", UNSCHEDULABLE, { spec })]);
  assert.ok(one.length > 18_000, `${one.length}`);
  const pods = Array.from({ length: 2000 }, (_, i) => one.replaceAll("NUMBER", i));
  const { stdout } = await explain(`items:\n${dump([pool(spec)])}${pods.join("")}`, queueOf(1), []);
  assert.match(stdout, /cannot be scheduled.*\n {2}2000 Nodes: /);
  assert.ok(stdout.length < 3000 && !stdout.includes("hunter2"), stdout);
});
