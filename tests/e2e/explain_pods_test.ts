// `explain` on objects from a real API server. KEDA makes the Jobs, Kubernetes' own controllers and scheduler make
// and place the pods, and the test writes the statuses that a kubelet would. Each printed command is carried out.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { example, needing, startCluster } from "../support/cluster.ts";
import { fakeGrid } from "../support/grid.ts";
import { mustRun, need, start, until } from "../support/process.ts";
import { cli, runScaler } from "../support/scaler.ts";

const WITHIN = 120_000;
const PODS = "/api/v1/namespaces/selenium/pods";
const KINDS = "scaledjobs,scaledobjects,deployments,jobs,pods,resourcequotas,limitranges";
const LONG_AGO = new Date(Date.now() - 600_000).toISOString();
const RUNNING = { running: { startedAt: LONG_AGO } };

Deno.test(needing("explain reads pods", "KEDA_CRDS", "KEDA_OPERATOR"), async (t) => {
  await using cluster = await startCluster();
  using grid = await fakeGrid(sampleResponse([], []));
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, HTTP_ADDRESS: "127.0.0.1:0" });
  const { KUBECONFIG, api, ctl } = cluster;
  const control = async (program, ...flags) =>
    start([
      await need(program, "kubernetes-server (conda-forge)"),
      ...[`--kubeconfig=${KUBECONFIG}`, "--secure-port=0", "--leader-elect=false", ...flags],
    ]);
  await using _scheduler = await control("kube-scheduler");
  await using _quotas = await control("kube-controller-manager", "--controllers=resourcequota-controller");
  await cluster.startControllers();
  cluster.startOperator();
  const room = { cpu: "100", memory: "1Ti", pods: "100" };
  await api("POST", "/api/v1/nodes", { metadata: { name: "machine" }, status: { allocatable: room } });
  await api("PATCH", "/api/v1/nodes/machine", { spec: { taints: null } });

  /** Applies an example whose browser is its name, after `edit` has had its pod's spec and its own. */
  function pool(name, edit = () => {}, file = "scaledjob-example.yaml") {
    const objects = example(file, name, {
      scalerAddress: scaler.address,
      browserName: name,
      spareNodes: "0",
    });
    const [{ spec }, target] = objects;
    const pod = (spec.jobTargetRef ?? target.spec).template.spec;
    pod.containers[0].env.push({ name: "SE_REGISTRATION_SECRET", value: "hunter2" });
    delete pod.containers[0].resources.limits;
    pod.containers[0].resources.requests = { cpu: "1000m", memory: "2048Mi" };
    spec.maxReplicaCount = 2;
    edit(pod, spec);
    return cluster.apply(objects);
  }
  const show = (browserName, requests, nodes = []) =>
    grid.answer = sampleResponse(nodes, Array(requests).fill({ browserName }));
  const nodeOf = ({ metadata: { name } }, browserName, busy) => ({
    stereotype: { browserName, "se:containerName": name },
    busy,
  });
  const podsOf = (name, count, isReady = ({ spec }) => spec.nodeName) =>
    until(`${count} pods of ${name}`, async () => {
      const pods = (await api("GET", PODS)).items.filter((pod) =>
        pod.metadata.name.startsWith(`${name}-`) && !pod.metadata.deletionTimestamp && isReady(pod)
      );
      return pods.length === count && pods;
    }, WITHIN);
  const report = (pods, phase, states, more) =>
    Promise.all(pods.map(({ metadata, spec }) => {
      const containerStatuses = spec.containers.map(({ name, image }, i) => (
        { name, image, imageID: "", ready: false, restartCount: 0, state: states[i], ...more }
      ));
      return api("PATCH", `${PODS}/${metadata.name}/status`, { status: { phase, containerStatuses } });
    }));
  const ready = ({ metadata }) =>
    api("PATCH", `${PODS}/${metadata.name}/status`, {
      status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
    });

  /** Asserts the types of all findings, and gives the first. */
  async function finding(types, source = ["--url", grid.url]) {
    const input = await ctl(["get", KINDS, "-o", "yaml"]);
    const { stdout, stderr } = await cli([
      "explain",
      "-f",
      "-",
      "--json",
      "--grid-http-timeout=60s",
      ...source,
    ], {
      input,
    });
    assert.ok(input.includes("hunter2") && !stdout.includes("hunter2"));
    assert.equal(stderr, "");
    const answer = JSON.parse(stdout);
    const findings = [answer, ...answer.grids].flatMap(({ findings = [] }) => findings);
    assert.deepEqual(findings.map(({ type }) => type), types, stdout);
    return findings[0];
  }
  const paste = ({ fix }) =>
    mustRun(["sh", "-c", fix.match(/`(kubectl [^`]* (?:delete|patch) [^`]*)`/)[1]], { env: { KUBECONFIG } });
  const step = (name, body) =>
    t.step(name, async () => {
      try {
        await body();
      } finally {
        show("", 0);
        await ctl([
          "delete",
          "scaledjobs,scaledobjects,deployments,replicasets,jobs,resourcequotas",
          "--all",
        ]);
        await ctl(["delete", "pods", "--all", "--force", "--grace-period=0"]);
      }
    });

  await step("unschedulable, and then dead Jobs once the template is corrected", async () => {
    show("lost", 2);
    await pool("lost", (pod) => pod.nodeSelector = { pool: "gone" });
    await podsOf("lost", 2, ({ status }) => status.conditions?.length);
    const { count, problem } = await finding(["unschedulable"]);
    assert.match(`${count} ${problem}`, /^2 .*1 node\(s\) didn't match Pod's node affinity\/selector/);
    await finding(["unschedulable"], ["--scaler", `http://${scaler.listening.httpAddress}`]);

    await pool("lost");
    const dead = await finding(["dead-jobs"]);
    assert.match(dead.problem, /changed in nodeSelector/);
    await paste(dead);
    await podsOf("lost", 2);
    await finding([]);
  });

  await step("an image that is not pulled, where an edit elsewhere makes no Job dead", async () => {
    const misspell = (pod) => pod.containers[0].image = "selenium/node-chrom:4";
    show("image", 2);
    await pool("image", misspell);
    const waiting = { reason: "ImagePullBackOff", message: 'Back-off pulling image "selenium/node-chrom:4"' };
    await report(await podsOf("image", 2), "Pending", [{ waiting }]);
    await pool("image", (pod, spec) => misspell(pod) && (spec.failedJobsHistoryLimit = 1));
    const found = await finding(["image-not-pulled"]);
    assert.ok(found.problem.includes(`ImagePullBackOff: ${waiting.message}`), found.problem);

    await pool("image");
    await paste(await finding(["dead-jobs"]));
    await podsOf("image", 2, ({ spec }) => !spec.containers[0].image.includes("chrom:"));
    await finding([]);
  });

  await step("a replica that crashes", async () => {
    const limited = (memory) => (pod) => pod.containers[0].resources.limits = { memory };
    show("crash", 1);
    await pool("crash", limited("2Gi"), "scaledobject-example.yaml");
    const lastState = { terminated: { reason: "OOMKilled", exitCode: 137, message: "secret=hunter2" } };
    await report(await podsOf("crash", 1), "Running", [{ waiting: { reason: "CrashLoopBackOff" } }], {
      lastState,
    });
    const { problem, fix } = await finding(["crashing"]);
    assert.match(`${problem} ${fix}`, /CrashLoopBackOff, OOMKilled, exit code 137.*Raise .*limits.memory/);

    await ctl(["set", "resources", "deployment/crash", "--limits=memory=4Gi"]);
    const [pod] = await podsOf("crash", 1, ({ status }) => status.phase === "Pending");
    show("crash", 0, [nodeOf(pod, "crash", 1)]);
    await ready(pod);
    await podsOf("crash", 1, () => true);
    await finding([]);
  });

  await step("running but never registered; no Job is to be deleted, even after an edit", async () => {
    show("mute", 2);
    await pool("mute", (pod) => pod.containers[0].env[0].value = "no-such-hub");
    const [busy, mute] = await podsOf("mute", 2);
    await report([busy, mute], "Running", [RUNNING]);
    await ready(busy);
    show("mute", 1, [nodeOf(busy, "mute", 1)]);
    const found = await finding(["not-registered"]);
    assert.match(found.fix, new RegExp(`logs ${mute.metadata.name} -c node.* SE_EVENT_BUS_HOST`));

    await pool("mute");
    assert.doesNotMatch((await finding(["not-registered"])).fix, /delete/);
  });

  await step("a sidecar that outlives its Node", async () => {
    const video = { name: "video", image: "selenium/video" };
    show("linger", 1);
    await pool("linger", (pod, spec) => {
      pod.containers.push(video);
      spec.maxReplicaCount = 1;
    });
    const terminated = { reason: "Completed", exitCode: 0, finishedAt: LONG_AGO };
    await report(await podsOf("linger", 1), "Running", [{ terminated }, RUNNING]);
    const found = await finding(["lingering-pods"]);
    assert.match(found.fix, /^Move video to initContainers with restartPolicy: Always/);
    assert.doesNotMatch(found.fix, /delete/);
  });

  await step("at the maximum, with Jobs that are still starting", async () => {
    show("full", 5);
    await pool("full");
    await podsOf("full", 2);
    const { edits: [{ key, value }] } = await finding(["at-maximum"]);
    await pool("full", (_, spec) => spec[key] = value);
    await podsOf("full", 5);
    await finding([]);
  });

  await step("a quota that another pool's idle spares hold", async () => {
    await ctl(["create", "quota", "team", "--hard=pods=3,requests.memory=7Gi,requests.cpu=50"]);
    const used = async () => (await cluster.get("quota", "team")).status.used?.pods;
    await until("an empty quota", async () => await used() === "0", WITHIN);
    show("spares", 1);
    await pool("spares", (_, spec) => {
      spec.maxReplicaCount = 3;
      spec.triggers[0].metadata.spareNodes = "2";
    });
    const nodes = (await podsOf("spares", 3)).map((pod, i) => nodeOf(pod, "spares", i === 0 ? 1 : 0));
    show("starved", 2, nodes);
    await pool("starved");
    await until("its Jobs", async () => (await cluster.jobsOf("starved")).length === 2, WITHIN);
    const found = await finding(["quota"]);
    assert.match(found.problem, /pods: 3 of 3 and requests.memory: 6Gi of 7Gi/);
    assert.match(found.fix, /^Spare Nodes of selenium\/spares hold/);

    await paste(found);
    await podsOf("starved", 2);
    await finding([]);
  });
});
