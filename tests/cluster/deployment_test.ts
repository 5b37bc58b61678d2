import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { finish } from "./browser_tests.ts";
import { apply, kubectl } from "./kubernetes.ts";
import { deploy, keysOf, nodeOf, scaledDeployment, setEnv } from "./pools.ts";
import { eventually, scenario } from "./scenario.ts";

scenario("Deployment: it shrinks under busy pods, and their tests finish", async ({ tests, history }) => {
  const [scaledObject, deployment] = await scaledDeployment();
  keysOf(scaledObject).nodeMaxSessions = "2";
  setEnv(nodeOf(deployment), { SE_NODE_MAX_SESSIONS: "2" });
  await deploy(scaledObject, deployment);
  const running = await tests.running(5);
  const pods = [...new Set(running.map(({ pod }) => history.pod(pod)))];
  assert.equal(pods.length, 3);

  // From here on, any fall of the number removes a pod at the HPA's next round, which comes every 15 s.
  scaledObject.spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds = 0;
  await apply([scaledObject]);
  // Three tests would fit on two Nodes, but they are on three.
  const kept = pods.map(({ name }) => running.find(({ pod }) => pod === name));
  await finish(running.filter((test) => !kept.includes(test)));
  await delay(35_000);
  assert.deepEqual(pods.filter(({ deleted }) => deleted), []);

  // A lower maximum removes pods, busy or not.
  scaledObject.spec.maxReplicaCount = 1;
  await apply([scaledObject]);
  await eventually("two busy pods to be deleted", () => pods.filter(({ deleted }) => deleted).length === 2);
  // So does a pause at zero.
  await kubectl("annotate", "scaledobject/firefox-nodes", "autoscaling.keda.sh/paused-replicas=0");
  await eventually("the last pod to be deleted", () => pods.every(({ deleted }) => deleted));
  await delay(10_000);
  await finish(kept);
  await eventually("the pods to end", () => pods.every(({ ends }) => ends));
  const made = history.pods("firefox-nodes").filter(({ created }) => created > running[0].asked);
  assert.deepEqual(made.filter((pod) => !pods.includes(pod)), []);
});
