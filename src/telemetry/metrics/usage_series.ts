// The series of waits and use. A pool has none until it has something to count, since most of a large fleet never does.
import { type Account, WAIT_BUCKETS } from "../../usage/account.ts";
import { ACCOUNT, type Status } from "../status.ts";
import { heading, labelsOf, PREFIX, quoted, seriesOf } from "./pool_series.ts";

/** Prometheus's text format, a few lines at a time. What ran in no pool has the label `grid` in place of a pool's. */
export function* usageSeries({ grids }: Status): Generator<string> {
  const unowned = new Map(
    grids.flatMap(({ grid, unowned }) => unowned ? [[`grid=${quoted(grid)}`, unowned]] : []),
  );
  const primaries = grids.flatMap(({ triggers }) => triggers).filter(({ primary }) => primary);
  // Prometheus refuses a series that comes twice, as it would for a resource whose triggers poll two Grids.
  const accounts = Map.groupBy(
    [...primaries.map((trigger) => [labelsOf(trigger), trigger] as const), ...unowned],
    ([labels]) => labels,
  );

  function* family(name: string, valuesOf: (account: Account) => Value[]): Generator<string> {
    for (const [labels, sharing] of accounts) {
      const sums = new Map<string, number>();
      for (const [suffix, more, value] of sharing.flatMap(([, usage]) => valuesOf(usage[ACCOUNT]!))) {
        const series = `${PREFIX}${name}${suffix}{${labels}${more}}`;
        sums.set(series, (sums.get(series) ?? 0) + value);
      }
      for (const [series, sum] of sums) yield `${series} ${Math.round(sum)}\n`;
    }
  }

  yield heading(
    "queue_wait_seconds",
    "histogram",
    "How long each test waited for its session, as an estimate.",
  );
  yield* family("queue_wait_seconds", histogramOf);
  yield heading("abandoned_requests_total", "counter", "Requests that left the queue, and got no session.");
  yield* family(
    "abandoned_requests_total",
    ({ abandoned }) => abandoned ? [["", "", abandoned.totals[0]!]] : [],
  );
  yield heading("session_seconds_total", "counter", "Session time, by the value of the usage tag.");
  yield* family(
    "session_seconds_total",
    ({ sessionSeconds }) =>
      [...sessionSeconds].map(([tag, { totals }]) => ["", `,tag=${quoted(tag)}`, totals[0]!]),
  );
  yield heading(
    "unowned_node_seconds_total",
    "counter",
    "Time that Nodes of no pool have spent on the Grid.",
  );
  for (const [labels, { nodeSeconds }] of unowned) {
    for (const [more, value] of seriesOf(nodeSeconds)) {
      yield `${PREFIX}unowned_node_seconds_total{${labels}${more}} ${value}\n`;
    }
  }
}

/** What a series adds to its family's name and to its labels, and its value. */
type Value = [suffix: string, labels: string, value: number];

function histogramOf({ waits, waitedSeconds }: Account): Value[] {
  if (!waits) return [];
  let count = 0;
  const buckets = WAIT_BUCKETS.map((bound, i): Value => {
    count += waits.totals[i]!;
    return ["_bucket", `,le="${bound === Infinity ? "+Inf" : bound}"`, count];
  });
  return [...buckets, ["_sum", "", waitedSeconds], ["_count", "", count]];
}
