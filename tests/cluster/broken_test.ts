import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { finish } from "./browser_tests.ts";
import { kubectl } from "./kubernetes.ts";
import { deploy, nodeOf, scaledJob, setEnv } from "./pools.ts";
import { explain } from "./scaler.ts";
import { eventually, scenario } from "./scenario.ts";

scenario("never registers: the pod fails in time, and says why", async ({ tests, history }) => {
  const pool = await scaledJob();
  // This name is a Service with no event bus.
  setEnv(nodeOf(pool), { SE_EVENT_BUS_HOST: "selenium-grid-scaler" });
  await deploy(pool);
  tests.start();
  const pod = await eventually("a pod", () => history.pods("chrome-nodes")[0]);

  await eventually("explain to notice", async () => {
    await delay(5000);
    return (await explain()).some(({ type }) => type === "not-registered");
  });
  assert.equal(pod.phase, "Pending");
  // The pool is late by now, and so may have been asked for one more.
  history.assertJobs({ "chrome-nodes": [1, 2] });

  await eventually("the pod to end", () => pod.ends);
  assert.match(await kubectl("describe", "pod", pod.name), /The Node did not register with the Grid/);
});

scenario(
  "failover: the tests of a pool that cannot be scheduled run in another",
  async ({ tests, history }) => {
    // The machine does not have the label that this pool asks for.
    await deploy(await scaledJob("recipes/spot"), await scaledJob());
    const running = await tests.running(3);
    const stuck = (await explain()).find(({ type }) => type === "unschedulable");
    assert.match(`${stuck?.triggers}`, /chrome-nodes-spot/);
    await finish([...running, ...await tests.running(1)]);

    // A late pool may be asked for one more, which shows when it works again.
    history.assertJobs({ "chrome-nodes-spot": [3, 4], "chrome-nodes": 4 });
  },
);
