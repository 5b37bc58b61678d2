import assert from "node:assert/strict";
import { sum } from "../support/usage.ts";
import { assertPassed } from "./browser_tests.ts";
import { kustomize } from "./kubernetes.ts";
import { deploy, nodeOf, setEnv } from "./pools.ts";
import { scalerPages } from "./scaler.ts";
import { eventually, scenario } from "./scenario.ts";

const THREADS = { payments: [[12, 25, 14, 20, 11], [22, 13, 17, 12, 24]], search: [[16, 11, 23, 19, 15]] };

async function scalerWithUsageTag() {
  const objects = await kustomize("deploy");
  setEnv(nodeOf(objects.find(({ kind }) => kind === "Deployment")), { USAGE_TAG: "se:team" });
  return objects;
}

scenario("spare Nodes: they end themselves, and the metrics agree with the tests' clocks", async (grid) => {
  const { tests, history } = grid;
  await deploy(...await kustomize("deploy/pools/chrome"));
  const teams = Object.keys(THREADS);
  const suites = await Promise.all(teams.map((team) => tests.suite(THREADS[team], { "se:team": team })));
  assertPassed(tests.all);
  assert.ok(
    tests.all.some(({ pod, asked }) => history.pod(pod).created < asked),
    "no test found a spare Node",
  );
  await eventually("the spare Nodes to end", () => history.pods("chrome-nodes").every(({ ends }) => ends));
  // `auto` keeps at most 2.5 spare Nodes for each of the three threads.
  history.assertJobs({ "chrome-nodes": [tests.all.length, tests.all.length + 8] });

  await using pages = await scalerPages();
  const lines = (await pages.get("/metrics")).split("\n");
  const series = (name) => lines.filter((line) => line.startsWith(`selenium_grid_scaler_${name}{`));
  const valueOf = (line) => Number(line.split(" ").at(-1));
  const total = (name, label = "") => sum(series(name).filter((line) => line.includes(label)).map(valueOf));
  const assertNear = (what, measured, clocked, tolerance) => {
    console.log(`${what}: ${measured.toFixed(1)} in the metrics, ${clocked.toFixed(1)} by the tests`);
    assert.ok(Math.abs(measured - clocked) <= tolerance, what);
  };

  const waits = tests.all.map(({ asked, started }) => started - asked).sort((a, b) => a - b);
  const [count, mean] = [total("queue_wait_seconds_count"), sum(waits) / waits.length];
  assertNear("tests", count, waits.length, waits.length / 10);
  assertNear("mean wait", total("queue_wait_seconds_sum") / count, mean, Math.max(3, mean * 0.15));
  const bounds = [...new Set(series("queue_wait_seconds_bucket").map((line) => line.match(/le="(.+?)"/)[1]))];
  const measured = bounds.findIndex((le) => total("queue_wait_seconds_bucket", `le="${le}"`) >= count * 0.95);
  const p95 = waits[Math.ceil(waits.length * 0.95) - 1];
  assertNear("the 95th percentile's bucket", measured, bounds.findIndex((le) => p95 <= Number(le)), 1);
  for (const [i, team] of teams.entries()) {
    const seconds = sum(suites[i].map(({ started, ended }) => ended - started));
    assertNear(`${team}'s seconds`, total("session_seconds_total", `tag="${team}"`), seconds, seconds / 10);
  }
}, scalerWithUsageTag);
