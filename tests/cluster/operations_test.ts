// The steps of docs/operations.md.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { kustomized } from "../support/cluster.ts";
import { assertPassed, finish, HUB } from "./browser_tests.ts";
import { apply, kubectl, restartKeda } from "./kubernetes.ts";
import { deploy, keysOf, nodeOf, scaledJob } from "./pools.ts";
import { eventually, rolledOut, scenario } from "./scenario.ts";

scenario(
  "eviction: a drain waits for the running tests, and for no idle Node",
  async ({ tests, history }) => {
    const pool = await scaledJob();
    pool.spec.minReplicaCount = 3;
    // Only the drain may end the idle Node.
    nodeOf(pool).livenessProbe.initialDelaySeconds = 3600;
    await deploy(pool);
    const pods = await eventually("three Nodes", () => {
      const all = history.pods("chrome-nodes");
      return all.filter(({ running }) => running).length === 3 && all;
    });
    const busy = await tests.running(2);
    const idle = pods.find(({ name }) => !busy.some(({ pod }) => pod === name));

    // The hub and the scaler are left out, since the cluster has no other machine for them.
    const drained = kubectl(
      "drain",
      "lab",
      "--delete-emptydir-data",
      "--pod-selector=scaledjob.keda.sh/name",
    );
    await eventually("the idle pod to end", () => idle.ends);
    // That is longer than Kubernetes' default grace period.
    await delay(35_000);
    assert.equal(pods.filter(({ deleted, ends }) => deleted && !ends).length, 2);
    await finish(busy);
    await drained;

    await kubectl("uncordon", "lab");
    await finish(await tests.running(1));
    // KEDA has replaced the three for the sake of the minimum.
    await eventually("three new Jobs", () => history.jobs()["chrome-nodes"] >= 6);
    history.assertJobs({ "chrome-nodes": 6 });
  },
);

scenario(
  "day two: one test runs on through each step, and new ones get a Job each",
  async ({ tests, history }) => {
    const pool = await scaledJob();
    await deploy(pool);
    const [long] = await tests.running(1);
    const another = (capabilities) => tests.start({ seconds: 0, capabilities }).done;

    nodeOf(pool).image += "-next";
    await apply([pool]);
    const { pod } = await another();
    assert.equal(
      await kubectl("get", "pod", pod, "-o=jsonpath={.spec.containers[0].image}"),
      nodeOf(pool).image,
    );

    restartKeda();
    await another();

    await kubectl("annotate", "scaledjob/chrome-nodes", "autoscaling.keda.sh/paused=true");
    await kubectl("wait", "scaledjob/chrome-nodes", "--for=condition=Paused");
    const held = another();
    await delay(15_000);
    history.assertJobs({ "chrome-nodes": 3 });
    await kubectl("annotate", "scaledjob/chrome-nodes", "autoscaling.keda.sh/paused-");
    await held;

    const exact = { browserName: "chrome", browserVersion: "156.0", platformName: "linux" };
    pool.spec.triggers = [{ type: "selenium-grid", metadata: { url: `${HUB}/graphql`, ...exact } }];
    delete pool.spec.scalingStrategy;
    await apply([pool]);
    await kubectl("delete", "-k", "deploy");
    await another(exact);

    await long.finish();
    assertPassed(tests.all);
    history.assertJobs({ "chrome-nodes": 5 });
  },
);

for (const components of [[], ["high-availability"]]) {
  const service = components.length > 0 ? "selenium-grid-scaler-headless" : "selenium-grid-scaler";
  scenario(`rolling update: ${service} is replaced in mid-suite`, async ({ tests, history }) => {
    const pool = await scaledJob();
    keysOf(pool).scalerAddress = `${service}.selenium.svc:8080`;
    await deploy(pool);
    const suite = tests.suite([[3, 3, 3, 3], [6, 6, 6], [9, 9, 9]]);
    await eventually("a test to end", () => tests.all.some(({ outcome }) => outcome));
    await kubectl("rollout", "restart", "deployment/selenium-grid-scaler");
    await rolledOut("selenium-grid-scaler");
    assertPassed([...await suite, ...await tests.suite([[0]])]);
    history.assertJobs({ "chrome-nodes": 11 });
  }, () => kustomized(...components));
}
