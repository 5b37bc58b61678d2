// How long tests wait, and what their Nodes cost, with the recommended Job and with the Helm chart's defaults. Both
// pools run the same suite at the same time on one Grid, so they share whatever else the machine is doing.
import { setTimeout as delay } from "node:timers/promises";
import { table } from "../../src/base/text.ts";
import { randomOf } from "../model/random.ts";
import { figuresOf } from "../model/world.ts";
import { assertPassed } from "./browser_tests.ts";
import { kustomize } from "./kubernetes.ts";
import { deploy, forTeam, keysOf, nodeOf, setEnv, TEAM } from "./pools.ts";
import { eventually, startGrid } from "./scenario.ts";

const SUITE = { threads: 4, tests: 10, seconds: [20, 60] };
const LINUX = { platformName: "linux" };

/** KEDA's number counts only Nodes and requests that name the same version and platform as the trigger. */
async function poolOf(name) {
  const pool = forTeam(name, (await kustomize("deploy/pools/chrome"))[0]);
  Object.assign(keysOf(pool), LINUX);
  setEnv(nodeOf(pool), { SE_NODE_BROWSER_VERSION: "" });
  return pool;
}

const [chart, recommended] = [await poolOf("chart"), await poolOf("recommended")];
// The chart has `accurate` too, but no spare Nodes, no hook that waits for the Node, and no timer for unused Jobs.
chart.spec.pollingInterval = 20;
Object.assign(keysOf(chart), { counting: "keda", spareNodes: "0" });
delete nodeOf(chart).lifecycle;
delete nodeOf(chart).livenessProbe;

const random = randomOf(1);
const lengths = () => Array.from({ length: SUITE.tests }, () => random.between(...SUITE.seconds));
const threads = Array.from({ length: SUITE.threads }, lengths);

await using grid = await startGrid();
await deploy(chart, recommended);
// The warm-up has ended on one of the chart's polls. Starting half-way to the next gives it its mean wait.
await delay(10_000);
const names = ["chart", "recommended"];
const suites = await Promise.all(names.map((name) => grid.tests.suite(threads, { ...LINUX, ...TEAM(name) })));
assertPassed(grid.tests.all);
// The chart's unused Jobs never end. figuresOf counts them until five minutes after the last test.
const isUsed = ({ name }) => grid.tests.all.some(({ pod }) => pod === name);
const ending = () => [...grid.history.pods("recommended"), ...grid.history.pods("chart").filter(isUsed)];
await eventually("the other Jobs to end", () => ending().every(({ ends }) => ends));

const rows = suites.map((tests, i) => {
  const pods = grid.history.pods(names[i]).map((pod) => ({
    ...pod,
    used: isUsed(pod),
  }));
  const [first, last] = [Math.min(...tests.map(({ asked }) => asked)), tests.at(-1).ended];
  const { meanWait, p95Wait, suiteTime, nodeTime } = figuresOf(tests, pods, first, last);
  const seconds = [meanWait, p95Wait, suiteTime, nodeTime].map((value) => value.toFixed(1));
  return [names[i], ...seconds, `${pods.length}`];
});
console.log(`${SUITE.threads} threads of ${SUITE.tests} tests of ${SUITE.seconds.join("-")} s, in seconds`);
console.log(table([["", "mean wait", "p95", "suite", "Node time", "Jobs"], ...rows]).join("\n"));
