// The benchmark's rows. Each is a workload (see workloads.ts), with these further keys:
// - atOnce: all its triggers poll together. Otherwise they take turns.
// - alone: it is not run on the scaler of `--against`.
// - limits: which of the Helm chart's limits the scaler has.
// - pages: the scaler serves its pages and metrics, and they are read.
// - trigger: gives a pool's `namespace`, further `keys`, and the Nodes that those add to its answer (`more`).
// - sessions: the Grid is a real one with so many sessions. Its `triggers` may outnumber the pools that have work.
import { expected, poolOf, poolsIn, shareOf, times } from "./workloads.ts";

const LARGE = { nodes: 1000, queued: 5000 };
const FLEET = { ...LARGE, versions: 138, atOnce: true, alone: true };
const IN_A_POD = { ...FLEET, limits: ["memory"], pages: true };
const THOUSAND = { ...IN_A_POD, versions: 1000 };
export const REAL = { browsers: 3, sessions: 100, queued: 500 };

export const ROWS = {
  "poll: 10 Nodes, 10 queued": { browsers: 3, nodes: 10, queued: 10 },
  "poll: 100 Nodes, 500 queued": { browsers: 3, nodes: 100, queued: 500 },
  "poll: 1,000 Nodes, 5,000 queued": { browsers: 3, ...LARGE },
  "poll: the same, one browser": LARGE,
  "poll: 60 extensions of 1 MB": { nodes: 0, queued: 60, bulk: "extension" },
  "round: 138 triggers": FLEET,
  "limits: 138 on 200m CPU": { ...FLEET, limits: ["cpu", "memory"] },
  "limits: 3,000 Nodes, 30,000 queued": { browsers: 3, nodes: 3000, queued: 30_000, alone: true },
  "limits: 10,000 kinds of request": { ...LARGE, queued: 10_000, bulk: "deciding", alone: true },
  "limits: a 40 MB profile": { nodes: 0, queued: 10, bulk: "profile", alone: true },
  "shapes: 138 with one token": { ...IN_A_POD, trigger: () => ({ keys: { accessToken: "token" } }) },
  "shapes: 138 with a token each": { ...IN_A_POD, trigger: (i) => ({ keys: { accessToken: `token-${i}` } }) },
  "shapes: 1,000 plain": THOUSAND,
  "shapes: 1,000 by priority, overflowing": {
    ...THOUSAND,
    versions: undefined,
    twins: 1000,
    trigger: (i) => ({ keys: { priority: `${-i}`, maxNodes: "6" } }),
  },
  "shapes: 1,000 namespaces": { ...THOUSAND, trigger: (i) => ({ namespace: `team-${i}` }) },
  "shapes: 1,000 with spares": { ...THOUSAND, trigger: () => ({ keys: { spareNodes: "1" }, more: 1 }) },
  "real Grid: one poll": REAL,
  "real Grid: 138 triggers": { ...REAL, triggers: 138, atOnce: true, alone: true },
};

/** What each trigger of a row sends, and its right answer by each way to count. */
export function triggersOf(row, url) {
  return times(row.triggers ?? poolsIn(row), (i) => {
    const { namespace = "test", keys, answer } = row.sessions ? onRealGrid(i, row) : onSampleGrid(i, row);
    const scalerMetadata = { ...poolOf(i, row), url, ...keys };
    return { ref: { namespace, name: `pool-${i}`, scalerMetadata }, answer };
  });
}

function onSampleGrid(i, row) {
  const { more = 0, ...trigger } = row.trigger?.(i) ?? {};
  const { keda, fleet } = expected(i, row);
  return { ...trigger, answer: { keda, fleet: fleet + more } };
}

/** Each pool that has work has one full Node. The others are for older versions, which no test asks for. */
function onRealGrid(i, row) {
  if (i >= poolsIn(row)) return { keys: { browserVersion: `130.${i}` }, answer: { keda: 0, fleet: 0 } };
  const [sessions, queued] = [row.sessions, row.queued].map((count) => shareOf(count, i, row));
  return {
    keys: { nodeMaxSessions: "1", enableManagedDownloads: "false" },
    answer: { keda: sessions + queued, fleet: 1 + queued },
  };
}
