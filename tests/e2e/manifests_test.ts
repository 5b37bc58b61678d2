import assert from "node:assert/strict";
import { kustomized, manifest, needing, startCluster } from "../support/cluster.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { mustRun, need, ROOT, tempDir } from "../support/process.ts";
import { cli } from "../support/scaler.ts";

const COMPONENTS = [...Deno.readDirSync(`${ROOT}deploy/components`)].map(({ name }) => name);
const EXAMPLES = ["scaledjob-example.yaml", "scaledobject-example.yaml"];

Deno.test(
  needing("every manifest passes a strict dry run, and the scaler's pod is restricted", "KEDA_CRDS"),
  async () => {
    await using cluster = await startCluster();
    const dryRun = (objects) => cluster.apply(objects, "--dry-run=server");
    await dryRun(EXAMPLES.flatMap(manifest));
    await assert.rejects(
      dryRun(manifest(EXAMPLES[0]).map((job) => ({ ...job, spec: { ...job.spec, typo: 1 } }))),
      /unknown field/,
    );

    await cluster.ctl(["label", "namespace", "selenium", "pod-security.kubernetes.io/enforce=restricted"]);
    const podOf = (objects) => {
      const { spec } = objects.find(({ kind }) => kind === "Deployment").spec.template;
      return { apiVersion: "v1", kind: "Pod", metadata: { name: "pod" }, spec };
    };
    await assert.rejects(dryRun([podOf(manifest(EXAMPLES[1]))]), /violates PodSecurity/);
    for (const components of [[], ...COMPONENTS.map((name) => [name]), COMPONENTS]) {
      const objects = await kustomized(...components);
      await dryRun([
        ...objects.filter(({ apiVersion }) => !/cert-manager|coreos/.test(apiVersion)),
        podOf(objects),
      ]);
    }
  },
);

Deno.test("explain finds nothing wrong with the examples", async () => {
  using grid = await fakeGrid(queueOf(2));
  const { code, stdout } = await cli([
    "explain",
    "--url",
    grid.url,
    ...EXAMPLES.flatMap((name) => ["-f", `deploy/${name}`]),
  ]);
  assert.match(stdout, /selenium\/chrome-nodes +2 +0 +2 .*\nselenium\/firefox-nodes +0 /);
  assert.equal(code, 0, stdout);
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
