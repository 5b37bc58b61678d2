// `explain` on whole listings. Those in `cluster` were taken from a real kubelet and trimmed. Those in `reports` are
// made after public reports, and their answers are model-labelled.
import assert from "node:assert/strict";
import { load } from "js-yaml";
import { explain, summary } from "../support/explain.ts";
import { queueOf } from "../support/grid.ts";
import { ROOT } from "../support/process.ts";

const read = (path) => Deno.readTextFileSync(`${ROOT}${path}`);
const lineOf = ({ type, count, problem, fix }) => `${type} ${count}: ${problem} ${fix}`;

/** For each listing, a pattern for each finding. */
const LISTINGS = {
  "reports/busy-but-off-the-grid": [/^not-registered 1: .* the Grid has restarted .* test may still run/],
  "reports/mesh-rewrote-the-probe": [/^not-registered 1: (?!.*template)/],
  "reports/injected-sidecar-first": [
    /^lingering-pods 1: .* istio-proxy runs on.* not in the pod template(?!.*initC)/,
  ],
  "reports/being-evicted": [
    /^evicted 1: Kubernetes says "EvictionByEvictionAPI: Eviction API: evicting".* preStop/,
  ],
  "reports/static-fallback": [/^static-fallback 1: After 3 failed polls.* to 2.*currentReplicasIfHigher/],
  "reports/hub-rejects": [/^hub-rejects 1: The Deployment hub .* SE_REJECT_UNSUPPORTED_CAPS/],
  "reports/false-promise": [/^unclaimed 1: .* none is known to be able to run them/],
  "cluster/busy-job-after-hub-restart": [],
  "cluster/evicted-by-api-still-busy": [],
  "cluster/poststart-waiting-15s": [],
  "cluster/poststart-waiting-75s": [
    /^not-registered 1: .* for 75 s, and its Node has not registered.* describe pod/,
  ],
  "cluster/poststart-failed": [
    /^not-registered 1: .*"ContainerCreating"/,
    /^not-registered 1: .* hook reports .* logs/,
  ],
  "cluster/job-java-dies-at-start": [
    /^evicted 1/,
    /^crashing 2/,
    /^not-registered 4: .* hook reports .* logs java-dies/,
  ],
  "cluster/evicted-by-kubelet-and-deployment-exits-0": [
    /^evicted 1: Kubernetes says "Evicted: Usage of EmptyDir (?!.*(preStop|137))/,
    /^crashing 1: .*exit code 0.* even when the Node fails.* logs firefox-nodes-\S+ -c node --previous/,
  ],
  "cluster/scoped-quota-full": [/^quota 1: .* selenium-nodes has used pods: 1 of 1/],
  "cluster/quota-on-limits-and-replica-failure": [
    /^pods-refused 1: Kubernetes says "FailedCreate: .* must specify limits.cpu/,
    /^quota 1: .* counts limits.cpu and limits.memory/,
    /^quota 1: .* counts limits.cpu and limits.memory/,
  ],
};

for (const [name, patterns] of Object.entries(LISTINGS)) {
  Deno.test(`the listing ${name}`, async () => {
    const path = `tests/data/explain/${name}`;
    const { code, findings, advice, stdout } = await explain(read(`${path}.json`), read(`${path}.grid.json`));
    const lines = findings.map(lineOf);
    assert.deepEqual([lines.length, code], [patterns.length, Number(patterns.length > 0)], lines.join("\n"));
    lines.forEach((line, i) => assert.match(line, patterns[i]));
    assert.doesNotMatch(stdout, /delete/i);
    // The real cluster ran the recommended Job.
    if (name.startsWith("cluster")) assert.deepEqual(advice, []);
  });
}

const recommended = () => load(read("deploy/scaledjob-example.yaml"));
const podOf = (job) => job.spec.jobTargetRef.template.spec;

Deno.test("the examples get neither findings nor advice", async () => {
  const input = ["job", "object"].map((kind) => read(`deploy/scaled${kind}-example.yaml`)).join("\n---\n");
  assert.partialDeepStrictEqual(await explain(input, queueOf(0)), {
    code: 0,
    findings: [],
    unsure: [],
    advice: [],
  });
  assert.match((await explain(input, queueOf(0), [])).stdout, /No findings.\n$/);
  // The hook's message is how a Job that gave up is told from one that ran its test.
  assert.match(
    podOf(recommended()).containers[0].lifecycle.postStart.exec.command[2],
    /The Node did not register/,
  );
});

Deno.test("another Job is told what it lacks and what that costs, and the exit code stays 0", async () => {
  const byDefault = ({ spec }) => {
    delete spec.scalingStrategy;
    delete spec.triggers[0].metadata.includeOngoingSessions;
  };
  const cases = [
    [byDefault, /^strategy 1: .* next tests wait .* KEDA 2.19/],
    [({ spec }) => spec.scalingStrategy.pendingPodConditions = ["Ready"], /^strategy 1: .* next tests wait/],
    [
      (job) => delete podOf(job).containers[0].lifecycle.postStart,
      /^strategy 1: .* no postStart hook.* second Job/,
    ],
    [(job) => delete podOf(job).containers[0].lifecycle.preStop, /^no-drain 1: .* killed by an eviction/],
    [(job) => podOf(job).terminationGracePeriodSeconds = 30, /^no-drain 1: .* at most 30 s/],
    [(job) => (byDefault(job), job.spec.triggers.push({ type: "cron" })), /^$/],
  ];
  for (const [change, pattern] of cases) {
    const job = recommended();
    change(job);
    const { code, advice } = await explain([job], queueOf(0));
    assert.deepEqual([code, advice.length < 2], [0, true]);
    assert.match(advice.map(lineOf).join(), pattern);
  }
});

Deno.test("a recommended Job that has lost its strategy is led back to it", async () => {
  const job = recommended();
  delete job.spec.scalingStrategy;
  const { findings } = await explain([job], queueOf(0));
  assert.match(
    findings.map(lineOf).join(),
    /^strategy 1: .* too few Jobs .* scalingStrategy .* deploy\/scaledjob/,
  );
});

Deno.test("a recorder that uploads for 45 s is a finding only where KEDA counts its Job as on its way", async () => {
  const job = recommended();
  const video = { name: "video", restartPolicy: "Always" };
  podOf(job).initContainers = [video];
  const ago = (seconds) => new Date(Date.UTC(2026, 0, 1) - seconds * 1000).toISOString();
  job.status = { lastActiveTime: ago(0) };
  const uploading = (seconds) => ({
    kind: "Pod",
    metadata: {
      name: "a",
      labels: { "scaledjob.keda.sh/name": job.metadata.name },
      creationTimestamp: ago(900),
    },
    spec: podOf(job),
    status: {
      phase: "Running",
      containerStatuses: [{ name: "node", state: { terminated: { exitCode: 0, finishedAt: ago(seconds) } } }],
      initContainerStatuses: [{ name: "video", state: { running: { startedAt: ago(900) } } }],
    },
  });
  const found = async (seconds) => (await explain([job, uploading(seconds)], queueOf(1))).findings;
  assert.deepEqual(await found(45), []);
  assert.match(lineOf((await found(400))[0]), /^lingering-pods 1: .* logs a -c video`.$/);
  job.spec.scalingStrategy.pendingPodConditions = ["Ready"];
  assert.deepEqual(summary(await found(45)), ["lingering-pods 1 selenium/chrome-nodes"]);
});
