import assert from "node:assert/strict";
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

scenario("sidecars: a slow upload delays no test, and a hung one is ended", async ({ tests, history }) => {
  await deploy(await withRecorder("slow", UPLOAD), await withRecorder("hung", "infinity"));
  const hung = tests.start({ seconds: 0, capabilities: TEAM("hung") });
  await hung.done;
  await tests.suite(Array(3).fill([15, 15, 15]), TEAM("slow"));
  assertPassed(tests.all);

  // The pod's own grace period is an hour.
  await eventually(
    "every pod to end",
    () => history.pods("hung").concat(history.pods("slow")).every(({ ends }) => ends),
  );
  assert.deepEqual(history.jobs(), { hung: 1, slow: 9 });

  const pods = history.pods("slow");
  const testOn = ({ name }) => tests.all.find(({ pod }) => pod === name);
  for (const pod of pods) {
    assert.ok(pod.ends - testOn(pod).ended > UPLOAD, `${pod.name}'s upload was cut short`);
  }
  // With KEDA's default strategy, the fourth Job would come only when one of the first three had ended.
  const firstEnd = Math.min(...pods.map(({ ends }) => ends));
  assert.ok(pods[3].created < firstEnd, "the next test's Job waited for an upload");
});
