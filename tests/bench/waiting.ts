// How long tests wait, and what their Nodes cost, in the closed-loop model. docs/waiting.md has the method.
import { AUTO, CHART, measure, NO_SPARES, tableOf } from "../model/setups.ts";

const CHROME = { browserName: "chrome" };
const threads = (threads, tests, seconds, more) => ({
  threads,
  tests,
  seconds,
  capabilities: CHROME,
  ...more,
});
const pool = (pending, registering, more) => ({
  name: "chrome",
  metadata: CHROME,
  pending,
  registering,
  ...more,
});
const FIREFOX = { browserName: "firefox" };
const PINNED = { ...CHROME, browserVersion: "130.0" };

const load = (pools, suites) => ({ pools, suites });

/** `auto` was tuned on these. */
export const TUNED = {
  "20 threads of 20-60 s tests, pods in 15 s": load([pool(8, 7)], [threads(20, 8, [20, 60])]),
  "20 threads of 20-60 s tests, pods in 23 s": load([pool(8, 15)], [threads(20, 8, [20, 60])]),
  "20 threads of 5-15 s tests": load([pool(8, 15)], [threads(20, 20, [5, 15])]),
  "50 threads of 1-3 min tests, pods in 60 s": load([pool(45, 15)], [threads(50, 10, [60, 180])]),
};

/** These were written down after the tuning, and before they were first run. */
export const UNTUNED = {
  "12 threads of 30-90 s tests, pods in 18 s": load([pool(6, 12)], [threads(12, 15, [30, 90])]),
  "40 threads of 10-40 s tests, pods in 30 s": load([pool(20, 10)], [threads(40, 15, [10, 40])]),
  "80 threads of 45-150 s tests, pods in 40 s": load([pool(28, 12)], [threads(80, 10, [45, 150])]),
};

export const OTHERS = {
  "20 tests at once": load([pool(8, 15)], [threads(20, 1, [20, 60])]),
  "200 tests at random in 15 min": load([pool(8, 15)], [threads(200, 1, [20, 60], { spread: 900 })]),
  "10 threads of 5-15 min tests": load([pool(8, 15)], [threads(10, 5, [300, 900])]),
  "2 threads of 20-60 s tests": load([pool(8, 15)], [threads(2, 15, [20, 60])]),
  "a Deployment, 20 threads": load([pool(8, 15, { kind: "replica" })], [threads(20, 8, [20, 60])]),
  "a Deployment of 4-slot Nodes, at random": load(
    [pool(8, 15, { kind: "replica", slots: 4 })],
    [threads(400, 1, [20, 60], { spread: 900 })],
  ),
  "Jobs of 4 slots, 20 threads": load([pool(8, 15, { slots: 4 })], [threads(20, 8, [20, 60])]),
  "36 threads of two 5-15 s tests": load([pool(8, 15)], [threads(36, 2, [5, 15])]),
  "waves of tests beside one stuck session": load(
    [pool(8, 15)],
    [
      threads(1, 1, [3000, 3000]),
      ...[0, 600, 1200, 1800, 2400].map((start) => threads(12, 4, [20, 60], { start })),
    ],
  ),
  "three pools": load(
    [
      pool(8, 15),
      pool(8, 15, { name: "pinned", metadata: PINNED }),
      pool(20, 10, { name: "firefox", metadata: FIREFOX }),
    ],
    [
      threads(12, 10, [15, 45]),
      threads(4, 6, [30, 90], { capabilities: PINNED, start: 60 }),
      threads(8, 8, [10, 80], { capabilities: FIREFOX, spread: 120 }),
    ],
  ),
};

const SETUPS = {
  "chart": CHART,
  "auto": AUTO,
  "no spares": NO_SPARES,
  "auto, 20 s polls": { ...AUTO, interval: 20 },
  "auto, default strategy": { ...AUTO, strategy: "default" },
  "auto, no hooks": { ...AUTO, hooks: false },
  "chart, at most 24": { ...CHART, max: 24 },
  "auto, at most 24": { ...AUTO, max: 24 },
  "auto, at most 40": { ...AUTO, max: 40 },
};

/** The geometric means of how many times shorter `auto` waits than the chart, and of its Node time against the chart's. */
export async function headline(loads, linger, seeds) {
  let [gain, cost] = [1, 1];
  for (const each of loads) {
    const [chart, ours] = [
      await measure(each, { ...CHART, linger }, seeds),
      await measure(each, { ...AUTO, linger }, seeds),
    ];
    gain *= (chart.meanWait / ours.meanWait) ** (1 / loads.length);
    cost *= (ours.nodeTime / chart.nodeTime) ** (1 / loads.length);
  }
  return { gain, cost };
}

export async function compareWaiting(wanted, seeds = 20) {
  const lingering = load([pool(8, 15, { linger: 30 })], [threads(20, 8, [20, 60])]);
  for (
    const [name, each] of Object.entries({
      ...TUNED,
      ...UNTUNED,
      ...OTHERS,
      "pods that linger for 30 s": lingering,
    })
  ) {
    if (!wanted(`waiting: ${name}`)) continue;
    // The other set-ups are compared on one suite, with and without lingering pods.
    const setups = Object.entries(SETUPS).slice(0, /pods in 23 s|linger/.test(name) ? Infinity : 3);
    const figures = {};
    for (const [setup, values] of setups) figures[setup] = await measure(each, values, seeds);
    console.log(`\nwaiting: ${name} (model; means of ${seeds} seeds)\n${tableOf(figures).join("\n")}`);
  }
  if (!wanted("waiting: headline")) return;
  for (const [name, loads] of Object.entries({ tuned: TUNED, untuned: UNTUNED })) {
    for (const linger of [0, 30]) {
      const { gain, cost } = await headline(Object.values(loads), linger, seeds);
      const result = `${gain.toFixed(2)} times shorter, for ${cost.toFixed(2)} of the Node time`;
      console.log(`waiting: the ${name} suites, with pods that linger for ${linger} s: ${result}`);
    }
  }
}
