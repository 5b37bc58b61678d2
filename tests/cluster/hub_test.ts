import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { finish } from "./browser_tests.ts";
import { apply, kubectl } from "./kubernetes.ts";
import {
  deploy,
  forTeam,
  keysOf,
  nodeOf,
  releasedScaledJob,
  scaledDeployment,
  scaledJob,
  setEnv,
  TEAM,
} from "./pools.ts";
import { eventually, hubIsUp, scenario } from "./scenario.ts";

const BUSY = 5;

/** Replaces the hub under busy Jobs, which kills their tests, and starts each thread's next test. */
async function restartHubUnderTests(tests) {
  const busy = await tests.running(BUSY);
  // The tests run for two polls, so that the scaler has seen their Nodes.
  await delay(10_000);
  await kubectl("rollout", "restart", "deployment/selenium-hub");
  await hubIsUp();
  const next = await tests.running(BUSY);
  for (const { done } of busy) assert.equal((await done).outcome, "killed");
  return next;
}

scenario("hub restart: the next tests get a Job each, and the lost Jobs end", async ({ tests, history }) => {
  const pool = await scaledJob();
  // A lost Node keeps its session for this long. The default is 300 s.
  setEnv(nodeOf(pool), { SE_NODE_SESSION_TIMEOUT: "60" });
  await deploy(pool);
  await finish(await restartHubUnderTests(tests));
  await eventually("every Job to end", () => history.pods("chrome-nodes").every(({ ends }) => ends));
  history.assertJobs({ "chrome-nodes": 2 * BUSY });
});

scenario(
  "0.3.0's Job: it outlives a hub restart, and is upgraded under its tests",
  async ({ tests, history }) => {
    await deploy(releasedScaledJob());
    const next = await restartHubUnderTests(tests);
    const { "chrome-nodes": jobs } = history.jobs();
    // A late pool may be asked for one more than it needs.
    history.assertJobs({ "chrome-nodes": [2 * BUSY, 2 * BUSY + 1] });

    await apply([await scaledJob()]);
    await finish([...next, ...await tests.running(2)]);
    history.assertJobs({ "chrome-nodes": [2 * BUSY + 2, jobs + 2] });
  },
);

scenario("no hub: pods that are deleted end without it", async ({ tests, history }) => {
  const pool = forTeam("jobs", await scaledJob());
  pool.spec.minReplicaCount = 1;
  const [scaledObject, deployment] = await scaledDeployment();
  scaledObject.spec.minReplicaCount = 1;
  setEnv(nodeOf(pool), { SE_NODE_SESSION_TIMEOUT: "30" });
  keysOf(scaledObject).capabilities = JSON.stringify(TEAM("replicas"));
  setEnv(nodeOf(deployment), { SE_NODE_STEREOTYPE_EXTRA: keysOf(scaledObject).capabilities });
  await deploy(pool, scaledObject, deployment);

  // That leaves an idle replica, a busy Job and an idle Job.
  await finish(await tests.running(1, { capabilities: TEAM("replicas") }));
  await tests.running(1, { capabilities: TEAM("jobs") });
  pool.spec.minReplicaCount = 2;
  await apply([pool]);
  await eventually("an idle Job", () => history.pods("jobs")[1]?.running);
  const pods = [...history.pods("jobs"), ...history.pods("firefox-nodes")];

  await kubectl("delete", "deployment/selenium-hub", "--cascade=foreground");
  await kubectl("delete", "--wait=false", "pods", ...pods.map(({ name }) => name));
  // Their grace period is an hour.
  await eventually("the pods to end", () => pods.every(({ ends }) => ends));
});
