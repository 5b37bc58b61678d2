import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { example, needing, startCluster } from "../support/cluster.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { stereotypeOf } from "../support/kubelet.ts";
import { until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

/** From names that Kubernetes leaves whole in a pod's name to the longest that KEDA takes. */
const LENGTHS = Array.from({ length: 19 }, (_, index) => 45 + index);

Deno.test(
  needing("each pool knows its pod, however Kubernetes cuts the name", "KEDA_CRDS", "KEDA_OPERATOR"),
  async () => {
    using grid = await fakeGrid(queueOf(0));
    await using scaler = await runScaler({ SE_GRID_URL: grid.url, WARM_UP: "0" });
    await using cluster = await startCluster();
    await cluster.startControllers();
    const operator = cluster.startOperator();

    // Dashes every few characters make some cuts fall on one.
    const named = (kind, length) => `${kind}${length}`.padEnd(length - 1, "-chrome") + "x";
    const metadata = { scalerAddress: scaler.address, ...CHROME };
    const pools = LENGTHS.flatMap((length) => {
      const [job] = example("scaledjob-example.yaml", named("job", length), {}, { metadata });
      Object.assign(job.spec, { minReplicaCount: 1, pollingInterval: 30 });
      const [, deployment] = example("scaledobject-example.yaml", named("deployment", length), {});
      deployment.spec.replicas = 1;
      deployment.spec.template.spec.containers[0].image =
        job.spec.jobTargetRef.template.spec.containers[0].image;
      return [job, deployment];
    });
    await cluster.apply(pools);
    const podsOf = async () =>
      Map.groupBy(
        (await cluster.api("GET", "/api/v1/pods")).items,
        ({ metadata: { labels } }) => labels["scaledjob.keda.sh/name"] ?? labels.app,
      );
    await until("a pod of each pool", async () => (await podsOf()).size === pools.length, 120_000);
    const pods = await podsOf();
    await operator.kill();

    // The triggers are all alike, so only the name can give each pool its one busy Node and no other.
    grid.answer = sampleResponse(
      [...pods.values()].map(([pod]) => ({ stereotype: stereotypeOf(pod), busy: 1 })),
      [],
    );
    const metrics = async () => {
      const found = {};
      for (const name of pods.keys()) {
        found[name] =
          (await scaler.client.poll({ namespace: "selenium", name, scalerMetadata: metadata })).metric;
      }
      return found;
    };
    await metrics();
    assert.deepEqual(await metrics(), Object.fromEntries(pods.keys().map((name) => [name, 1])));
  },
);
