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
const RECOMMENDED = "deploy/helm-values-recommended.yaml";
const OUR_IMAGE = /^registry\.example\.com\/selenium-grid-scaler:/;
const helm = () => need("helm", "kubernetes-helm (conda-forge)");

/** The commands under a heading of a page. */
function documented(heading, page = "deployment") {
  const [, section] = Deno.readTextFileSync(`${ROOT}docs/${page}.md`).split(`# ${heading}\n`);
  return section.match(/```sh\n(.*?)```/s)[1];
}

/** A ScaledJob that the chart has rendered must have the example's hooks, annotations and grace period. */
function assertIsRecommended(scaledJob) {
  const { metadata, spec } = manifest("scaledjob-example.yaml")[0].spec.jobTargetRef.template;
  const { terminationGracePeriodSeconds, containers: [{ lifecycle }] } = spec;
  assert.partialDeepStrictEqual(scaledJob.spec.jobTargetRef.template, {
    metadata,
    spec: { terminationGracePeriodSeconds, containers: [{ lifecycle }] },
  });
}

Deno.test("the values for Argo CD and Flux give a ScaledJob that is no hook, however they reach the chart", async () => {
  using dir = tempDir();
  const chart = `${dir.path}/charts/selenium-grid`;
  cpSync(`${ROOT}tests/support/chart`, chart, { recursive: true });
  const GITOPS = "deploy/recipes/gitops-values.yaml";
  async function check(...args) {
    const objects = loadAll(await mustRun([await helm(), "template", ...args]));
    const scaledJob = objects.find((object) => object?.kind === "ScaledJob");
    assert.equal(scaledJob.metadata.annotations, undefined);
    return scaledJob;
  }
  assertIsRecommended(await check(chart, "-f", RECOMMENDED, "-f", GITOPS));

  // As the values of a chart that wraps it.
  const values = load(Deno.readTextFileSync(ROOT + GITOPS));
  dir.write("Chart.yaml", dump({ apiVersion: "v2", name: "wrapper", version: "1.0.0" }));
  dir.write("values.yaml", dump({ "selenium-grid": values }));
  await check(dir.path);

  // Flux merges its valuesFiles into the chart's own defaults.
  const defaults = load(Deno.readTextFileSync(`${chart}/values.yaml`));
  Object.assign(defaults.autoscaling, values.autoscaling);
  Deno.writeTextFileSync(`${chart}/values.yaml`, dump(defaults));
  await check(chart);
});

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
  const addresses = `scalerAddress=${scaler.address},gridUrl=${grid.url}`;
  const PLAIN_UPGRADE =
    'helm upgrade "$RELEASE" docker-selenium/selenium-grid --reuse-values -f deploy/helm-values.yaml';

  const jobs = async () => (await cluster.jobsOf(POOL)).map(({ metadata }) => metadata.name).sort();
  const image = async () =>
    (await cluster.get("deployments", "--selector=app=scaler")).items[0].spec.template.spec.containers[0]
      .image;
  const hub = async () => (await cluster.get("deployment", "selenium-hub")).spec.template;
  /** Installs the chart afresh, and gives its running Jobs. */
  async function install(chart) {
    await shell('helm uninstall "$RELEASE" --ignore-not-found; kubectl delete scaledjobs,jobs --all');
    await shell(`helm install "$RELEASE" ${chart} --set ${addresses}`);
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
    "a release without an external scaler takes the recommended values, then a new maximum, and keeps its Jobs and hub",
    async () => {
      const [running, before] = [await install("./older"), await hub()];
      assert.match(
        (await run(["sh", "-c", PLAIN_UPGRADE], options)).stderr,
        /UPGRADE FAILED.*expected bool/s,
      );
      for (const maximum of [48, 60]) {
        dir.write(
          RECOMMENDED,
          Deno.readTextFileSync(ROOT + RECOMMENDED).replace(/# (maxReplicaCount:) \d+/, `$1 ${maximum}`),
        );
        await shell(documented("Use the recommended values"));
        await polled();
        assert.deepEqual([await jobs(), await hub()], [running, before]);
        const { spec } = await cluster.get("scaledjob", POOL);
        assert.deepEqual([spec.triggers[0].type, spec.maxReplicaCount], ["external", maximum]);
      }
      assert.match(await image(), OUR_IMAGE);

      await shell(`${PLAIN_UPGRADE} --no-hooks --set hub.newSessionThreadPoolSize=`);
      assert.notDeepEqual(await hub(), before);
    },
  );

  await t.step("with the values for Argo CD and Flux, a plain upgrade keeps the Jobs", async () => {
    async function sync(interval, before = "") {
      await until("two Jobs", async () => (await jobs()).length >= 2, WITHIN);
      const running = await jobs();
      await shell(before);
      await shell(
        `helm upgrade "$RELEASE" docker-selenium/selenium-grid --reset-values --set ${addresses} \
          -f deploy/helm-values.yaml -f ${RECOMMENDED} -f deploy/recipes/gitops-values.yaml \
          --set autoscaling.scaledOptions.pollingInterval=${interval}`,
      );
      await polled();
      assert.deepEqual(await jobs(), running);
      assert.equal((await cluster.get("scaledjob", POOL)).spec.pollingInterval, interval);
    }
    await sync(1, documented("Argo CD and Flux", "recipes"));
    // Those Jobs are orphans now, and would outlive a hook too.
    await shell("kubectl delete jobs --all");
    await sync(2);
  });
});

Deno.test(needing("the values in docker-selenium's chart", "SELENIUM_CHART"), async (t) => {
  const render = async (files, ...flags) => {
    const objects = loadAll(
      await mustRun([
        await helm(),
        "template",
        "selenium",
        Deno.env.get("SELENIUM_CHART"),
        "--namespace=selenium",
        "--set=autoscaling.enableWithExistingKEDA=true,autoscaling.externalScaler.enabled=true,basicAuth.enabled=true",
        ...files.map((file) => `--values=deploy/${file}`),
        ...flags,
      ]),
    ).filter(Boolean);
    return new Map(objects.map((object) => [`${object.kind}/${object.metadata.name}`, object]));
  };
  const ours = ["helm-values.yaml", "helm-values-recommended.yaml"];
  const [plain, swapped, recommended] = [await render([]), await render([ours[0]]), await render(ours)];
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
      });
      assertIsRecommended(job);
    }
  });

  await t.step("they leave a pool's platform alone, and turn the timer off in a Deployment", async () => {
    const pools = [{ nameOverride: "any", hpa: { platformName: "" } }];
    const objects = await render(
      ours,
      "--set=autoscaling.scalingType=deployment",
      `--set-json=crossBrowsers.chromeNode=${JSON.stringify(pools)}`,
    );
    const node = containerOf(objects.get("Deployment/any"));
    assert.equal(variablesOf(node).SE_NODE_PLATFORM_NAME, "");
    assert.equal(node.livenessProbe.exec.command.at(-1), "deployment");
  });

  await t.step("a new maximum leaves the hub alone once its threads are pinned", async () => {
    const hub = plain.get("Deployment/selenium-hub");
    const threads = variablesOf(containerOf(hub)).SE_NEW_SESSION_THREAD_POOL_SIZE;
    const raise =
      `--set=autoscaling.scaledOptions.maxReplicaCount=48,hub.newSessionThreadPoolSize=${threads}`;
    assert.deepEqual((await render(ours, raise)).get("Deployment/selenium-hub"), hub);
  });

  await t.step("the values for Argo CD and Flux leave no hook", async () => {
    const objects = await render([...ours, "recipes/gitops-values.yaml"]);
    assert.deepEqual(
      [...objects.values()].filter(({ metadata }) => metadata.annotations?.["helm.sh/hook"]),
      [],
    );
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
    const shipped = ["deployment.yaml", "scaledjob-example.yaml", "scaledobject-example.yaml"].flatMap(
      manifest,
    );
    assert.deepEqual(shipped.filter(({ metadata }) => names.has(metadata.name)), []);
  });
});
