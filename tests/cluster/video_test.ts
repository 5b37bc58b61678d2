import assert from "node:assert/strict";
import { manifest } from "../support/cluster.ts";
import { assertPassed } from "./browser_tests.ts";
import { podSpecOf } from "./kubernetes.ts";
import { deploy, forTeam, scaledJob, setEnv, TEAM } from "./pools.ts";
import { eventually, scenario } from "./scenario.ts";

const UPLOAD = 45;

async function withRecorder(name, uploadSeconds) {
  const pool = forTeam(name, await scaledJob("recipes/video"));
  setEnv(podSpecOf(pool).initContainers[0], { UPLOAD_SECONDS: `${uploadSeconds}` });
  return pool;
}

/** The Helm chart's recorder is an ordinary container, which only its probe tells to stop. */
async function withChartsRecorder(name) {
  const pool = forTeam(name, await scaledJob());
  const [{ videoRecorder: { livenessProbe } }] = manifest("helm-values-recommended.yaml");
  const env = [{ name: "SE_NODE_PORT", value: "5555" }];
  podSpecOf(pool).containers.push({ name: "video", image: "selenium/video:chart", env, livenessProbe });
  return pool;
}

scenario("sidecars: a slow upload delays no test, and a hung one is ended", async ({ tests, history }) => {
  const pools = [withRecorder("slow", UPLOAD), withRecorder("hung", "infinity"), withChartsRecorder("chart")];
  await deploy(...await Promise.all(pools));
  await Promise.all(["hung", "chart"].map((name) => tests.suite([[0]], TEAM(name))));
  const suite = await tests.suite(Array(3).fill([15, 15, 15]), TEAM("slow"));
  assertPassed(tests.all);

  // A pod's own grace period is an hour.
  await eventually("every pod to end", () => tests.all.every(({ pod }) => history.pod(pod).ends));
  history.assertJobs({ hung: 1, chart: 1, slow: 9 });
  for (const { pod, ended } of suite) {
    assert.ok(history.pod(pod).ends - ended > UPLOAD, `${pod}'s upload was cut short`);
  }
  // With KEDA's default strategy, the fourth Job would come only when one of the first three had ended.
  const pods = history.pods("slow");
  assert.ok(pods.every(({ ends }) => pods[3].created < ends), "a test's Job waited for an upload");
});
