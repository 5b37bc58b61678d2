// What must hold for every finding, tried on random pools, pods and queues whose true past the test knows.
import assert from "node:assert/strict";
import { ScalerError } from "../../src/base/errors.ts";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { reportOn } from "../../src/cli/explain/counted.ts";
import { readTrigger } from "../../src/cli/explain/trigger.ts";
import { worded } from "../../src/diagnosis/finding.ts";
import { failedPoll } from "../../src/diagnosis/grid/failures.ts";
import { FINDING_TYPES } from "../../src/diagnosis/types.ts";
import { REMEDIES } from "../../src/diagnosis/words/remedies.ts";
import { findTriggers } from "../../src/manifests/triggers.ts";
import { runs } from "../model/grid.ts";
import { randomOf } from "../model/random.ts";
import { readSnapshot } from "../support/data.ts";
import { scaledJob } from "../support/explain.ts";
import { ROOT } from "../support/process.ts";

const SEEDS = 5 * Number(Deno.env.get("MODEL_SEEDS") ?? 200);
const NOW = Date.UTC(2026, 0, 1);
const SECRET = "hunter2";
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });
const exit = (exitCode, reason) => ({
  terminated: { exitCode, reason, finishedAt: ago(100), message: SECRET },
});
const RUNNING = { state: { running: { startedAt: ago(400) } } };
const NO_IMAGE = waiting("ImagePullBackOff", "Back-off pulling image");
const CREATING = waiting("ContainerCreating");
const condition = (type, status, reason, message) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(400),
});

/** What may have become of a pod. `ran` is the truth about its Node, and `says` what must be quoted of it. */
const fatesOf = (hasStartHook) => [
  {
    ran: false,
    says: "0/3 machines",
    conditions: [condition("PodScheduled", "False", "Unschedulable", "0/3 machines")],
  },
  { ran: false, says: "Back-off pulling image", node: NO_IMAGE },
  { ran: false, says: "no Secret", node: waiting("CreateContainerConfigError", "no Secret") },
  // While its postStart hook waits, a Node runs in a container that is shown as not yet created.
  { ran: hasStartHook, node: CREATING },
  { ran: hasStartHook, node: CREATING, other: NO_IMAGE },
  { ran: true, node: RUNNING, other: NO_IMAGE },
  { ran: true, node: { ...NO_IMAGE, restartCount: "1" } },
  { ran: true, phase: "Running", node: RUNNING, other: RUNNING },
  { ran: true, phase: "Running", node: RUNNING, conditions: [condition("Ready", "True")], isOnGrid: true },
  { ran: true, phase: "Running", node: RUNNING, conditions: [condition("Ready", "True")] },
  { ran: true, phase: "Running", node: { state: exit("0", "Completed") }, other: RUNNING },
  { ran: true, phase: "Running", node: { ...waiting("CrashLoopBackOff", SECRET), lastState: exit("0") } },
  { ran: true, phase: "Failed", says: "OOMKilled", node: { state: exit("137", "OOMKilled") } },
  {
    ran: true,
    phase: "Failed",
    says: "Evicted: low on memory",
    reason: "Evicted",
    message: "low on memory",
    node: { state: exit("137") },
  },
  {
    ran: true,
    phase: "Failed",
    says: "DeadlineExceeded: too long",
    reason: "DeadlineExceeded",
    message: "too long",
    node: { state: exit("143") },
  },
  {
    ran: true,
    phase: "Running",
    says: "PreemptionByScheduler",
    node: RUNNING,
    conditions: [condition("DisruptionTarget", "True", "PreemptionByScheduler")],
  },
];

function randomPool({ pick, between }, name) {
  const hasStartHook = pick([false, true]);
  const node = { name: "node", env: [{ value: SECRET }], lifecycle: hasStartHook ? { postStart: {} } : {} };
  const specOf = (image, ...injected) => ({
    containers: [...injected, { ...node, image }, { name: "other" }],
  });
  const browserName = pick(["chrome", "firefox"]);
  const words = pick([
    {},
    { platformName: "linux" },
    { browserVersion: "131.0" },
    { counting: "keda" },
    { capabilities: `{"acme:team": "${SECRET}"}` },
  ]);
  const manifest = scaledJob(name, {
    browserName,
    ...words,
    ...pick([{}, {}, { activationThreshold: "2" }, { maxNodes: "1" }]),
  }, {
    type: pick(["external", "external", "selenium-grid"]),
    about: { generation: "2" },
    spec: { maxReplicaCount: pick(["2", "50"]), jobTargetRef: { template: { spec: specOf("new") } } },
  });
  const pods = Array.from({ length: between(0, 4) }, (_, i) => {
    const { phase = "Pending", node, other, conditions = [], reason, message, ...fate } = pick(
      fatesOf(hasStartHook),
    );
    const [job, image] = [`${name}-bbbb${"bcdfg"[i]}`, pick(["new", "old"])];
    const labels = { "scaledjob.keda.sh/name": name };
    const containerStatuses = Object.entries({ node, other }).flatMap(([name, it]) =>
      it ? { name, ...it } : []
    );
    const objects = [{
      kind: "Pod",
      metadata: {
        name: `${job}-bbbbb`,
        labels,
        creationTimestamp: ago(500),
        ownerReferences: [{ kind: "Job", name: job }],
      },
      spec: specOf(image, ...pick([[], [{ name: "proxy" }]])),
      status: {
        phase,
        reason,
        message,
        containerStatuses,
        conditions: [...conditions, condition("PodScheduled", "True")],
      },
    }, {
      kind: "Job",
      metadata: {
        name: job,
        labels,
        annotations: { "scaledjob.keda.sh/generation": image === "old" ? "1" : "2" },
      },
      spec: { template: { spec: specOf(image) } },
    }];
    return { ...fate, job, isOld: image === "old", name: `${job}-bbbbb`, objects };
  });
  const image = {
    browserName,
    browserVersion: pick(["131.0", "130.0"]),
    platformName: pick(["linux", "any"]),
  };
  return { name, manifest, pods, image };
}

function randomCase(seed) {
  const random = randomOf(seed + 9e5);
  const { pick, between } = random;
  const pools = Array.from({ length: between(1, 3) }, (_, i) => randomPool(random, `pool${i}`));
  const nodes = pools.flatMap(({ pods, image }) =>
    pods.filter(({ isOnGrid }) => isOnGrid).map(({ name }) => ({
      stereotype: { ...image, "se:containerName": name },
      busy: 1,
    }))
  );
  const request = {
    browserName: pick(["chrome", "firefox", "safari"]),
    ...pick([
      {},
      { browserVersion: "131" },
      { browserVersion: "v.stable" },
      { platformName: "linux" },
      { "acme:team": `${SECRET}!` },
    ]),
  };
  const objects = pools.flatMap((
    { manifest, pods },
  ) => [manifest, ...pods.flatMap(({ objects }) => objects)]);
  const triggers = findTriggers(objects, NOW).map((manifest) => readTrigger(manifest, "fleet"));
  const snapshot = readSnapshot(sampleResponse(nodes, Array(between(1, 4)).fill(request)), undefined, [
    "acme:team",
  ]);
  const { findings, unsure, advice } = reportOn("Grid", triggers, snapshot);
  return { pools, nodes, request, all: [...findings, ...unsure, ...advice] };
}

Deno.test("a finding quotes the cluster first, deletes no Job whose Node has run, and promises only what was seen", () => {
  const seen = { deletions: 0, promises: 0, doubts: 0, quotes: 0, oldTemplates: 0 };
  for (let seed = 0; seed < SEEDS; seed++) {
    const { pools, nodes, request, all } = randomCase(seed);
    const pods = pools.flatMap(({ pods }) => pods);
    for (const finding of all) {
      const { type, subject, problem, fix, triggers } = finding;
      const context = `seed ${seed}: ${JSON.stringify(finding)}`;
      assert.ok(problem && fix && !context.includes(SECRET) && !/undefined|NaN/.test(context), context);
      for (const name of triggers) {
        assert.ok(`${subject} ${problem} ${fix}`.split(RegExp(`${name}(?!-)`)).length <= 2, context);
      }

      const [, jobs = ""] = /delete job ([^`]*)`/.exec(fix) ?? [];
      assert.equal(/delete/i.test(problem + fix), jobs !== "", context);
      for (const job of jobs.split(" ").filter(Boolean)) {
        seen.deletions++;
        assert.equal(pods.find((pod) => pod.job === job).ran, false, context);
      }

      const first = pods.find(({ name }) => subject.startsWith(name));
      if (first?.says) {
        seen.quotes++;
        assert.match(problem, RegExp(`^Kubernetes says "(\\w+: )?${first.says}`), context);
      }
      if (type === "dead-jobs") assert.ok(first.isOld && ++seen.oldTemplates, context);

      seen.doubts += Number(problem.includes("none is known"));
      if (
        /\b(?:can|will|would) (?:run|be run|not be)\b/.test(problem + fix) && !problem.startsWith("Only busy")
      ) {
        seen.promises++;
        assert.ok(nodes.some(({ stereotype }) => runs(stereotype, request)), context);
      }
    }
  }
  assert.deepEqual(Object.keys(seen).filter((key) => seen[key] === 0), []);
});

Deno.test("of all the remedies that there are, only the one for unstarted Jobs ends a pod", () => {
  const ending = Object.keys(REMEDIES).filter((name) =>
    /delet|\bkill|rollout restart|kubectl drain/i.test(REMEDIES[name])
  );
  assert.deepEqual(ending, ["delete-jobs"]);
});

Deno.test("a failed poll blames the Grid only for the Grid's faults, and names few of 138 pools", () => {
  const pools = Array.from({ length: 138 }, (_, i) => `p${i}`);
  const found = ["timeout", "overload", "internal"].map((reason) =>
    worded(failedPoll(pools, new ScalerError(reason, "why")))
  );
  assert.deepEqual(found.map(({ type }) => type), ["grid-failing", "scaler-failing", "scaler-failing"]);
  assert.deepEqual([found[0].count, found[0].subject], [138, "p0, p1, p2 and 135 more"]);
});

Deno.test("each type of finding has a heading in the manual, and each file that a remedy names is there", () => {
  const manual = Deno.readTextFileSync(`${ROOT}docs/troubleshooting.md`);
  assert.deepEqual(Object.keys(FINDING_TYPES).filter((type) => !manual.includes(`\n### \`${type}\`\n`)), []);
  const paths = Deno.readTextFileSync(`${ROOT}src/diagnosis/words/remedies.ts`).match(
    /(?:docs|deploy)\/[\w/-]+\.\w+/g,
  );
  for (const path of paths) assert.ok(Deno.statSync(ROOT + path).isFile, path);
});
