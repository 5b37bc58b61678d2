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

  const types = async () => (await explain()).map(({ type }) => type);
  await eventually(
    "explain to notice",
    async () => await delay(5000).then(types).then((all) => all.includes("not-registered")),
  );
  assert.equal(pod.phase, "Pending");
  // The pool is late by now, and so may have been asked for one more.
  assert.ok(history.jobs()["chrome-nodes"] <= 2, `${history.jobs()["chrome-nodes"]} Jobs`);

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

    const { "chrome-nodes-spot": spot, ...others } = history.jobs();
    assert.deepEqual(others, { "chrome-nodes": 4 });
    // A late pool may be asked for one more, which shows when it works again.
    assert.ok(spot === 3 || spot === 4, `${spot} Jobs cannot be scheduled`);
  },
);
