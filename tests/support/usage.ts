// Runs the ledger beside the model, and sets what it estimates against what happened.
import { hash } from "../../src/counting/match/values.ts";
import { WAIT_BUCKETS } from "../../src/usage/account.ts";
import { keepLedgers } from "../../src/usage/ledger.ts";
import { World } from "../model/world.ts";

export const CHROME = { browserName: "chrome" };
export const IMAGE = { ...CHROME, browserVersion: "131.0", platformName: "linux" };
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export const suiteOf = (team, threads, tests, more) => ({
  threads,
  tests,
  seconds: [30, 90],
  spread: 60,
  capabilities: { ...CHROME, "se:team": team },
  ...more,
});

const POOLS = {
  "Jobs": {},
  "Jobs with spares": { metadata: { ...CHROME, spareNodes: "auto" } },
  "Jobs at a maximum": { max: 8 },
  "a Deployment with two slots": { kind: "replica", slots: 2, metadata: { ...CHROME, nodeMaxSessions: "2" } },
};

/** The worlds for which the manual states the estimate's accuracy, by name. */
export function worldsOf(seed, { interval = 5, instances = 1 } = {}) {
  return Object.entries(POOLS).map(([name, pool]) => [name, {
    seed,
    instances,
    pools: [{ metadata: CHROME, image: IMAGE, interval, ...pool }],
    suites: [suiteOf("web", 12, 6), suiteOf("api", 5, 6, { start: 100 })],
  }]);
}

/** Gives the truth, and the estimate of each scaler instance. */
export async function account(options) {
  const world = new World(options);
  const { grid } = world;
  const snapshot = grid.snapshot.bind(grid);
  grid.snapshot = (...args) => {
    const sessions = [...grid.nodes].flatMap(({ sessions }) => sessions);
    const tags = new Map(sessions.map(({ id, capabilities }) => [hash(id), capabilities["se:team"]]));
    return { ...snapshot(...args), tags };
  };
  const ledgers = world.scalers.map(({ events }) => keepLedgers(events, true));
  await world.run(90);

  const ran = world.requests.filter(({ started }) => started);
  const { meanWait, p95Wait } = world.figures();
  const teams = Object.entries(Object.groupBy(ran, ({ capabilities }) => capabilities["se:team"]));
  const truth = {
    count: ran.length,
    mean: meanWait,
    p95Bucket: WAIT_BUCKETS.findIndex((bound) => p95Wait <= bound),
    abandoned: world.requests.length - ran.length,
    seconds: Object.fromEntries(
      teams.map(([team, tests]) => [team, sum(tests.map(({ seconds }) => seconds))]),
    ),
  };
  const estimates = world.scalers.map(({ roster }, i) => {
    const ledger = ledgers[i](roster.fleets(world.now * 1000)[0]);
    const pools = [...ledger.pools].map(([resource, each]) => [JSON.parse(resource)[1], figuresOf([each])]);
    const all = figuresOf([...ledger.pools.values(), ledger.unowned]);
    return { ...all, pools: Object.fromEntries(pools), unowned: figuresOf([ledger.unowned]) };
  });
  return { world, truth, estimates };
}

function figuresOf(accounts) {
  const buckets = WAIT_BUCKETS.map((_, i) => sum(accounts.map(({ waits }) => waits?.totals[i] ?? 0)));
  const seconds = {};
  for (const [tag, { totals }] of accounts.flatMap(({ sessionSeconds }) => [...sessionSeconds])) {
    seconds[tag] = (seconds[tag] ?? 0) + totals[0];
  }
  const count = sum(buckets);
  return {
    count,
    mean: sum(accounts.map(({ waitedSeconds }) => waitedSeconds)) / count,
    p95Bucket: buckets.findIndex((_, i) => sum(buckets.slice(0, i + 1)) >= 0.95 * count),
    abandoned: sum(accounts.map(({ abandoned }) => abandoned?.totals[0] ?? 0)),
    seconds,
    nodeSeconds: sum(accounts.flatMap(({ nodeSeconds }) => nodeSeconds.totals)),
  };
}
