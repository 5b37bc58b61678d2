import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dump, load, loadAll } from "js-yaml";
import { manifest, needing, startCluster } from "../support/cluster.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { variablesOf } from "../support/kubelet.ts";
import { mustRun, need, ROOT, run, tempDir, until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const WITHIN = 120_000;
const POOL = "selenium-node-chrome";
const OUR_IMAGE = /^registry\.example\.com\/selenium-grid-scaler:/;
const helm = () => need("helm", "kubernetes-helm (conda-forge)");

/** The commands under a heading of the deployment page. */
function documented(heading) {
  const [, section] = Deno.readTextFileSync(`${ROOT}docs/deployment.md`).split(`# ${heading}\n`);
  return section.match(/```sh\n(.*?)```/s)[1];
}

Deno.test(needing("the documented Helm commands", "KEDA_CRDS", "KEDA_OPERATOR"), async (t) => {
  await helm();
  using grid = await fakeGrid(queueOf(0));
  await using scaler = await runScaler();
  await using cluster = await startCluster();
  await cluster.startControllers();
  const operator = cluster.startOperator();

  // Helm takes docker-selenium/selenium-grid for a folder when there is one, so the commands run as printed.
  using dir = tempDir();
  cpSync(`${ROOT}deploy`, `${dir.path}/deploy`, { recursive: true });
  for (const chart of ["docker-selenium/selenium-grid", "older"]) {
    cpSync(`${ROOT}tests/support/chart`, `${dir.path}/${chart}`, { recursive: true });
  }
  const older = load(Deno.readTextFileSync(`${dir.path}/older/values.yaml`));
  delete older.autoscaling.externalScaler;
  dir.write("older/values.yaml", dump(older));
  const options = {
    cwd: dir.path,
    env: {
      KUBECONFIG: cluster.KUBECONFIG,
      HOME: dir.path,
      RELEASE: "selenium",
      NAMESPACE: "selenium",
      VERSION: "1.0.0",
    },
  };
  const shell = (script) => mustRun(["sh", "-ec", script], options);
  const PLAIN_UPGRADE =
    'helm upgrade "$RELEASE" docker-selenium/selenium-grid --reuse-values -f deploy/helm-values.yaml';

  const jobs = async () => (await cluster.jobsOf(POOL)).map(({ metadata }) => metadata.name).sort();
  const image = async () =>
    (await cluster.get("deployments")).items[0].spec.template.spec.containers[0].image;
  /** Installs the chart afresh, and gives its running Jobs. */
  async function install(chart) {
    await shell('helm uninstall "$RELEASE" --ignore-not-found; kubectl delete scaledjobs,jobs --all');
    await shell(`helm install "$RELEASE" ${chart} --set scalerAddress=${scaler.address},gridUrl=${grid.url}`);
    await until("two Jobs", async () => (await jobs()).length >= 2, WITHIN);
    return await jobs();
  }
  /** Waits until KEDA, which deletes old Jobs before it polls, has polled the upgraded ScaledJob twice. */
  async function polled() {
    const logged = operator.output.length;
    const polls = () => operator.output.slice(logged).split("Number of running Jobs").length - 1;
    await operator.ready("two polls", () => polls() >= 2, WITHIN);
  }

  await t.step("swapping the image keeps the Jobs, which a plain upgrade deletes", async () => {
    const running = await install(
      "docker-selenium/selenium-grid --set autoscaling.scaledOptions.pollingInterval=2",
    );
    await shell(documented("Swap only the image"));
    await polled();
    assert.match(await image(), OUR_IMAGE);
    assert.deepEqual(await jobs(), running);

    await shell(`${PLAIN_UPGRADE} --set autoscaling.scaledJobOptions.rollout.strategy=gradual`);
    await until("the Jobs to go", async () => !(await jobs()).some((job) => running.includes(job)), WITHIN);
  });

  await t.step(
    "a release without an external scaler takes the recommended values, twice, and keeps its Jobs",
    async () => {
      const running = await install("./older");
      assert.match(
        (await run(["sh", "-c", PLAIN_UPGRADE], options)).stderr,
        /UPGRADE FAILED.*expected bool/s,
      );
      for (const _ of ["first", "again"]) {
        await shell(documented("Use the recommended values"));
        await polled();
        assert.deepEqual(await jobs(), running);
      }
      const { spec } = await cluster.get("scaledjob", POOL);
      assert.equal(spec.triggers[0].type, "external");
      assert.deepEqual(spec.scalingStrategy.pendingPodConditions, ["Ready"]);
      assert.match(await image(), OUR_IMAGE);
    },
  );
});

Deno.test(needing("the values in docker-selenium's chart", "SELENIUM_CHART"), async (t) => {
  const render = async (...files) => {
    const objects = loadAll(
      await mustRun([
        await helm(),
        "template",
        "selenium",
        Deno.env.get("SELENIUM_CHART"),
        "--namespace=selenium",
        "--set=autoscaling.enableWithExistingKEDA=true,autoscaling.externalScaler.enabled=true,basicAuth.enabled=true",
        ...files.map((file) => `--values=deploy/${file}`),
      ]),
    ).filter(Boolean);
    return new Map(objects.map((object) => [`${object.kind}/${object.metadata.name}`, object]));
  };
  const [plain, swapped, recommended] = [
    await render(),
    await render("helm-values.yaml"),
    await render("helm-values.yaml", "helm-values-recommended.yaml"),
  ];
  const changed = (objects) =>
    [...objects.keys()].filter((key) => JSON.stringify(objects.get(key)) !== JSON.stringify(plain.get(key)))
      .sort();
  const containerOf = ({ spec }) => (spec.jobTargetRef ?? spec).template.spec.containers[0];

  await t.step("the swap changes the scaler alone", () => {
    assert.deepEqual(changed(swapped), ["Deployment/selenium-keda-external-scaler"]);
    assert.match(containerOf(swapped.get(changed(swapped)[0])).image, OUR_IMAGE);
  });

  await t.step("the recommended values reach each pool, and do not restart the Grid", () => {
    const pools = { chrome: "chrome", edge: "MicrosoftEdge", firefox: "firefox" };
    assert.deepEqual(changed(recommended), [
      "Deployment/selenium-grid-scaler",
      ...Object.keys(pools).map((pool) => `ScaledJob/selenium-node-${pool}`),
      "Service/selenium-grid-scaler",
    ]);
    const [example] = manifest("scaledjob-example.yaml");
    for (const [pool, browserName] of Object.entries(pools)) {
      const job = recommended.get(`ScaledJob/selenium-node-${pool}`);
      for (const key of ["pollingInterval", "rollout", "scalingStrategy"]) {
        assert.deepEqual(job.spec[key], example.spec[key]);
      }
      assert.equal(job.metadata.labels["component.autoscaling"], "selenium");
      assert.partialDeepStrictEqual(job.spec.triggers[0].metadata, {
        ...example.spec.triggers[0].metadata,
        browserName,
        platformName: "linux",
      });
      const node = containerOf(job);
      assert.equal(variablesOf(node).SE_NODE_PLATFORM_NAME, "linux");
      assert.match(node.readinessProbe.exec.command.at(-1), /nodeProbeReadiness\.sh/);
      assert.equal(node.readinessProbe.periodSeconds, 1);
      assert.partialDeepStrictEqual(node.livenessProbe, containerOf(example).livenessProbe);
    }
  });

  await t.step("the PodMonitor finds the chart's scaler", () => {
    const [{ spec }] = manifest("components/monitoring/resources.yaml");
    const scaler = recommended.get("Deployment/selenium-grid-scaler");
    assert.partialDeepStrictEqual(scaler.spec.template.metadata.labels, spec.selector.matchLabels);
    assert.equal(containerOf(scaler).ports[0].name, spec.podMetricsEndpoints[0].port);
    assert.equal(variablesOf(containerOf(scaler)).HTTP_ADDRESS, ":9090");
  });

  await t.step("the manifests use the chart's Secret, and overwrite nothing of the chart's", () => {
    const [deployment] = manifest("deployment.yaml");
    assert.ok(
      containerOf(deployment).envFrom.some(({ secretRef }) => plain.has(`Secret/${secretRef?.name}`)),
    );
    const names = new Set(plain.values().map(({ metadata }) => metadata.name));
    const ours = ["deployment.yaml", "scaledjob-example.yaml", "scaledobject-example.yaml"].flatMap(manifest);
    assert.deepEqual(ours.filter(({ metadata }) => names.has(metadata.name)), []);
  });
});
