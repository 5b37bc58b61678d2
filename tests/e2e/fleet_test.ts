import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { needing } from "../support/cluster.ts";
import { CHROME } from "../support/grid.ts";
import { containerOf, startLoop, WITHIN } from "../support/loop.ts";
import { until } from "../support/process.ts";

const KEDA = ["KEDA_CRDS", "KEDA_OPERATOR"];
const FIREFOX = { browserName: "firefox" };

const quit = (sessions) => Promise.all(sessions.map(({ quit }) => quit()));

Deno.test(needing("pools of Jobs in a closed loop", ...KEDA), async (t) => {
  // Each step has a scaler of its own, which no trigger of the step before has polled.
  const step = (name, body) =>
    t.step(name, async () => {
      await using loop = await startLoop();
      await body(loop);
    });

  await step(
    "a trigger that names only the browser gets one Job for each test, and counts them",
    async (loop) => {
      const pool = loop.plainJobs("chrome");
      await loop.cluster.apply(pool);
      await loop.polled(pool);
      const sessions = await loop.tests(CHROME, CHROME, { ...CHROME, platformName: "linux" });
      await loop.polled(pool);
      assert.equal(await loop.metric(pool), 3);

      // Had the busy Nodes not counted, KEDA would take its three Jobs for enough, and this test would wait.
      sessions.push(...await loop.tests(CHROME));
      await quit(sessions);
      await until("the Jobs to end", async () => (await loop.cluster.jobsOf("chrome")).length === 0, WITHIN);
      await loop.polled(pool);
      assert.equal(await loop.metric(pool), 0);
      assert.equal(loop.podsOf(pool).length, 4);
    },
  );

  await step("tagged requests start Jobs in the tagged pool alone, one each", async (loop) => {
    const tag = { "acme:team": "payments" };
    const [plain, tagged] = [loop.jobs("plain"), loop.jobs("tagged", { capabilities: JSON.stringify(tag) })];
    containerOf(tagged).env.push({ name: "SE_NODE_STEREOTYPE_EXTRA", value: JSON.stringify(tag) });
    await loop.cluster.apply([...plain, ...tagged]);
    await loop.polled(plain);
    await loop.polled(tagged);
    const pods = async () => {
      await loop.polled(plain);
      return [plain, tagged].map((pool) => loop.podsOf(pool).length);
    };

    await loop.tests({ ...CHROME, ...tag }, { ...CHROME, ...tag });
    assert.deepEqual(await pods(), [0, 2]);
    await loop.tests(CHROME);
    assert.deepEqual(await pods(), [1, 2]);
  });

  await step(
    "two pools on one image are told apart by their pods' names, cut short as they are",
    async (loop) => {
      const jobs = loop.plainJobs("chrome-jobs-".padEnd(63, "j"));
      const replicas = loop.replicas("chrome-replicas-".padEnd(54, "r"), CHROME);
      containerOf(replicas).image = containerOf(jobs).image;
      const metrics = async () => [await loop.metric(jobs), await loop.metric(replicas)];
      const registered = (count) =>
        until(`${count} Nodes`, async () => (await loop.grid.state()).nodes.length === count, WITHIN);

      // The minimum makes each pool's Node, so that no request has to choose between the two.
      replicas[0].spec.minReplicaCount = jobs[0].spec.minReplicaCount = 1;
      await loop.cluster.apply(replicas);
      await registered(1);
      await loop.tests(CHROME);
      await loop.cluster.apply(jobs);
      await registered(2);
      assert.deepEqual(await metrics(), [0, 1]);
      await loop.tests(CHROME);
      assert.deepEqual(await metrics(), [1, 1]);
      assert.ok(!loop.podsOf(jobs)[0].metadata.name.startsWith(jobs[0].metadata.name));
    },
  );
});

Deno.test(needing("a Deployment of Nodes with three slots", ...KEDA, "KEDA_ADAPTER"), async () => {
  await using loop = await startLoop();
  await loop.cluster.startAdapter();
  const pool = loop.replicas("firefox", { nodeMaxSessions: "3" });
  containerOf(pool).env.push({ name: "SE_NODE_MAX_SESSIONS", value: "3" });
  await loop.cluster.apply(pool);
  const sessions = await loop.tests(...Array(7).fill(FIREFOX));

  // The example's window has ridden out the dip while the Nodes took their tests. From here on, any fall of the
  // number removes a pod at once.
  const [scaledObject] = pool;
  scaledObject.spec.cooldownPeriod = 0;
  scaledObject.spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds = 0;
  await loop.cluster.apply([scaledObject]);
  const window = async () =>
    (await loop.cluster.get("hpa")).items[0].spec.behavior.scaleDown.stabilizationWindowSeconds;
  await until("the HPA to change", async () => await window() === 0, WITHIN);
  const replicas = async () => (await loop.cluster.get("deployment", "firefox")).spec.replicas;
  /** The number, and the replicas after the HPA has had some rounds to act on it. */
  const settled = async () => [await loop.metric(pool), await delay(4000).then(replicas)];
  assert.deepEqual(await settled(), [3, 3]);

  // With one test left on each Node, all three Nodes are still needed.
  const byNode = Map.groupBy(sessions, ({ capabilities }) => capabilities["se:containerName"]);
  assert.equal(byNode.size, 3);
  const last = [...byNode.values()].map((onNode) => onNode.pop());
  await quit([...byNode.values()].flat());
  assert.deepEqual(await settled(), [3, 3]);
  assert.deepEqual(loop.podsOf(pool).map(({ deleted = false }) => deleted), [false, false, false]);

  // Kubernetes may now pick a busy pod to delete, whose preStop hook lets its test finish.
  await last.pop().quit();
  await until("two replicas", async () => await replicas() === 2, WITHIN);
  await until("a pod to be deleted", () => loop.podsOf(pool).some(({ deleted }) => deleted), WITHIN);
  for (const { command } of last) {
    assert.deepEqual(await command("GET", "/title"), { value: { ready: true } });
  }
  await quit(last);
  await until("the Nodes to end", () => loop.podsOf(pool).every(({ node }) => node?.status), WITHIN);
  assert.equal(await replicas(), 0);
  assert.equal(loop.podsOf(pool).length, 3);
});
