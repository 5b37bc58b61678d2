import assert from "node:assert/strict";
import { covers, parseHostPatterns } from "../../src/grid/hosts.ts";
import { kustomized, manifest, needing, startCluster } from "../support/cluster.ts";
import { yaml } from "../support/explain.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { variablesOf } from "../support/kubelet.ts";
import { mustRun, need, ROOT, start, tempDir } from "../support/process.ts";
import { recipe, RECIPES } from "../support/recipes.ts";
import { cli } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";

const COMPONENTS = [...Deno.readDirSync(`${ROOT}deploy/components`)].map(({ name }) => name);
const EXAMPLES = ["scaledjob-example.yaml", "scaledobject-example.yaml"];

/** A pod of the workload among these objects. */
function podOf(objects, name = "pod") {
  const { spec } = objects.find(({ kind }) => kind === "Deployment" || kind === "ScaledJob");
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name },
    spec: (spec.jobTargetRef ?? spec).template.spec,
  };
}

Deno.test(needing("on a real API server", "KEDA_CRDS"), async (t) => {
  await using cluster = await startCluster();
  const dryRun = (objects) => cluster.apply(objects, "--dry-run=server");

  await t.step("the budget stops the Nodes at its limit, but not the scaler", async () => {
    const objects = await recipe("budget");
    await cluster.apply(objects);
    const { metadata: { name }, spec: { hard } } = objects.find(({ kind }) => kind === "ResourceQuota");
    // No quota controller runs here, so this gives the quota its status, with room for one more.
    await cluster.api("PATCH", `/api/v1/namespaces/selenium/resourcequotas/${name}/status`, {
      status: { hard, used: { pods: `${hard.pods - 1}` } },
    });
    await cluster.apply([podOf(objects, "last")]);
    await assert.rejects(cluster.apply([podOf(objects)]), /exceeded quota/);
    await dryRun([podOf(manifest("deployment.yaml"))]);
    await cluster.ctl(["delete", "resourcequota", name]);
  });

  await t.step("a quota on limits lets in the scaler, the Nodes and the recorder", async () => {
    const hard = { "limits.cpu": "100", "limits.memory": "100Gi" };
    await cluster.apply([{
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "limits" },
      spec: { hard },
    }]);
    await cluster.api("PATCH", "/api/v1/namespaces/selenium/resourcequotas/limits/status", {
      status: { hard, used: { "limits.cpu": "0", "limits.memory": "0" } },
    });
    const pods = [manifest("deployment.yaml"), manifest(EXAMPLES[1]), await recipe("video")].map((it) =>
      podOf(it)
    );
    for (const pod of pods) await dryRun([pod]);
    delete pods[0].spec.containers[0].resources;
    await assert.rejects(dryRun([pods[0]]), /must specify limits/);
    await cluster.ctl(["delete", "resourcequota", "limits"]);
  });

  await t.step("the examples, the recipes and their pods pass a strict dry run", async () => {
    for (
      const objects of [
        ...EXAMPLES.map(manifest),
        ...await Promise.all(RECIPES.map((name) => recipe(name))),
      ]
    ) {
      await dryRun([...objects, podOf(objects)]);
    }
    await assert.rejects(
      dryRun(manifest(EXAMPLES[0]).map((job) => ({ ...job, spec: { ...job.spec, typo: 1 } }))),
      /unknown field/,
    );
  });

  await t.step("so does the scaler with each component, and its pod is restricted", async () => {
    await cluster.ctl(["label", "namespace", "selenium", "pod-security.kubernetes.io/enforce=restricted"]);
    await assert.rejects(dryRun([podOf(manifest(EXAMPLES[1]))]), /violates PodSecurity/);
    for (const components of [[], ...COMPONENTS.map((name) => [name]), COMPONENTS]) {
      const objects = await kustomized(...components);
      await dryRun([
        ...objects.filter(({ apiVersion }) => !/cert-manager|coreos/.test(apiVersion)),
        podOf(objects),
      ]);
    }
  });
});

Deno.test("explain finds nothing wrong with the examples, nor with a recipe in their company", async () => {
  using grid = await fakeGrid(queueOf(2));
  async function explain(objects) {
    const { code, stdout, stderr } = await cli(["explain", "--json", "--url", grid.url, "-f", "-"], {
      input: yaml(objects),
    });
    assert.equal(code, 0, stdout + stderr);
    const [{ findings, advice, triggers }] = JSON.parse(stdout).grids;
    assert.deepEqual([findings, advice], [[], []]);
    assert.equal(Math.max(...triggers.map(({ metric }) => metric)), 2);
  }
  const examples = EXAMPLES.flatMap(manifest);
  await explain(examples);
  for (const name of RECIPES) {
    await explain([
      ...["budget", "video", "stack", "all-browsers"].includes(name) ? [] : examples,
      ...await recipe(name),
    ]);
  }
});

Deno.test("the recorder may run for any time, but is killed if it does not stop when told to", async () => {
  const [{ command }] = podOf(await recipe("video")).spec.initContainers;
  const limit = command.slice(0, -1).map((word) => word.replace("=120", "=0.2"));
  const stubborn = 'trap "" TERM; sleep 1; echo recording; exec sleep 600';
  await using recorder = start([...limit, "sh", "-c", stubborn]);
  await recorder.ready("it to outlive the limit", () => recorder.output.includes("recording"));
  assert.equal((await recorder.kill("SIGTERM")).code, 137);
});

Deno.test("the Android Node tells Appium its own device and port, for a test that names neither", async () => {
  const { SE_NODE_RELAY_STEREOTYPE } = variablesOf(podOf(await recipe("android")).spec.containers[0]);
  await using grid = new RealGrid();
  await grid.hub();
  await grid.node(grid.relay([1, JSON.parse(SE_NODE_RELAY_STEREOTYPE)]));
  const { capabilities } = await grid.session({ platformName: "android", "appium:app": "shop.apk" });
  assert.partialDeepStrictEqual(capabilities, { "appium:udid": "emulator-5554", "appium:systemPort": 8200 });
});

Deno.test("the Deployment allows its Grid by each of its names in the cluster, and no other host", () => {
  const { SE_GRID_ALLOWED_HOSTS } = variablesOf(podOf(manifest("deployment.yaml")).spec.containers[0]);
  const allowed = (domain) =>
    parseHostPatterns(SE_GRID_ALLOWED_HOSTS).some((host) =>
      covers(host, new URL(`http://selenium-hub${domain}:4444`))
    );
  const own = ["", ".selenium", ".selenium.svc", ".selenium.svc.cluster.local"];
  assert.deepEqual([...own, ".other.svc"].filter(allowed), own);
});

Deno.test("KEDA's client certificate, which a ScaledJob never reloads, lasts as long as its CA", () => {
  const certificates = manifest("components/mutual-tls/resources.yaml").map(({ spec }) => spec);
  const client = certificates.find(({ usages }) => usages?.includes("client auth"));
  assert.equal(client.duration, certificates.find(({ isCA }) => isCA).duration);
});

Deno.test("the PodMonitor turns the gRPC port of an IPv4 or IPv6 pod into that of the metrics", async () => {
  const [{ relabelings }] = manifest("components/monitoring/resources.yaml")[0].spec.podMetricsEndpoints;
  const job = {
    job_name: "scaler",
    static_configs: [{ targets: ["127.0.0.1:8080", "[::1]:8080"] }],
    relabel_configs: relabelings.map(({ sourceLabels, targetLabel, ...rest }) => ({
      source_labels: sourceLabels,
      target_label: targetLabel,
      ...rest,
    })),
  };
  using dir = tempDir();
  const config = dir.write("prometheus.yaml", JSON.stringify({ scrape_configs: [job] }));
  const promtool = await need("promtool", "Prometheus");
  const targets = JSON.parse(
    await mustRun([promtool, "check", "service-discovery", "--timeout=1s", config, "scaler"]),
  );
  assert.deepEqual(targets.map(({ labels }) => labels.instance), ["127.0.0.1:9090", "[::1]:9090"]);
});
