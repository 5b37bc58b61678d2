import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { assertPassed, finish } from "./browser_tests.ts";
import { kubectl, kustomize } from "./kubernetes.ts";
import { deploy, keysOf, scaledJob, TEAM, withoutSpares } from "./pools.ts";
import { explain } from "./scaler.ts";
import { eventually, scenario } from "./scenario.ts";

/** The minute and hour of a cron schedule. */
const daily = (time) => `${new Date(time).getUTCMinutes()} ${new Date(time).getUTCHours()} * * *`;

scenario(
  "nightly: Nodes are ready before the run, and no more than asked for",
  async ({ tests, history }) => {
    const nightly = await scaledJob("recipes/nightly");
    // The window is open now, and ends on the first whole minute that is at least 40 s away.
    const end = Math.ceil((Date.now() + 40_000) / 60_000) * 60_000;
    Object.assign(keysOf(nightly), { start: daily(end - 300_000), end: daily(end), desiredReplicas: "3" });
    await deploy(nightly, await scaledJob());
    await eventually("three Nodes", () => history.pods("chrome-nodes-nightly")[2]?.running);
    await delay(end - Date.now() + 1000);
    history.assertJobs({ "chrome-nodes-nightly": 3 });

    await tests.suite(Array(3).fill([5, 5]));
    assertPassed(tests.all);
    history.assertJobs({ "chrome-nodes-nightly": 3, "chrome-nodes": 3 });
  },
);

scenario("stack: spot, two teams, a budget and video work together", async ({ tests, history }) => {
  await using labels = new AsyncDisposableStack();
  await kubectl("label", "node/lab", "karpenter.sh/capacity-type=spot");
  labels.defer(() => kubectl("label", "node/lab", "karpenter.sh/capacity-type-"));
  const stack = withoutSpares(await kustomize("deploy/recipes/stack"));
  const named = (name) => stack.find(({ metadata }) => metadata.name === name);
  named("selenium-nodes").spec.hard.pods = "5";
  named("chrome-nodes-spot").spec.maxReplicaCount = 2;
  keysOf(named("chrome-nodes-spot")).maxNodes = "2";
  await deploy(...stack);
  assert.deepEqual(await explain(), []);

  const teams = ["payments", "search"].map((team) => tests.running(1, { capabilities: TEAM(team) }));
  const [payments] = (await Promise.all(teams)).flat();
  history.assertJobs({ "chrome-nodes-payments": 1, "chrome-nodes-search": 1 });
  await tests.running(3);
  const full = {
    "chrome-nodes-payments": 1,
    "chrome-nodes-search": 1,
    "chrome-nodes-spot": 2,
    "chrome-nodes": 1,
  };
  history.assertJobs(full);

  // The budget is used up, so one more test must wait until another has ended.
  const last = tests.start({ capabilities: TEAM("search") });
  await eventually("the quota to refuse a pod", async () => /exceeded quota/.test(await kubectl("events")));
  assert.equal(last.started, undefined);
  await payments.finish();
  await last.running;
  await finish(tests.all);
  history.assertJobs({ ...full, "chrome-nodes-search": 2 });
});
