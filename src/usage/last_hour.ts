import { type Account, NODE_STATES, WAIT_BUCKETS } from "./account.ts";

const TOP_TAGS = 5;

/** A figure that has nothing to go on is undefined. */
export interface LastHour {
  readonly tests: number;
  readonly abandoned: number;
  readonly medianWaitSeconds: number | undefined;
  readonly p95WaitSeconds: number | undefined;
  /** The part of the Node time, from 0 to 1, in which a Node was up and had no session. */
  readonly idleShare: number | undefined;
  /** The tags that used most, and the part of the session time that each had. */
  readonly tags: { tag: string; seconds: number; share: number }[];
}

/** Sums up the last hour of these accounts together. */
export function lastHourOf(accounts: readonly Account[], now: number): LastHour {
  const waits = columnSums(accounts.map(({ waits }) => waits?.lastHour(now) ?? []));
  const nodeSeconds = columnSums(accounts.map(({ nodeSeconds }) => nodeSeconds.lastHour(now)));
  const byTag = new Map<string, number>();
  for (const [tag, counters] of accounts.values().flatMap(({ sessionSeconds }) => sessionSeconds)) {
    byTag.set(tag, (byTag.get(tag) ?? 0) + sum(counters.lastHour(now)));
  }
  const sessionSeconds = sum([...byTag.values()]);
  const top = [...byTag].filter(([, seconds]) => seconds > 0).sort((a, b) => b[1] - a[1]).slice(0, TOP_TAGS);
  return {
    tests: sum(waits),
    abandoned: sum(accounts.flatMap(({ abandoned }) => abandoned?.lastHour(now) ?? [])),
    medianWaitSeconds: quantile(waits, 0.5),
    p95WaitSeconds: quantile(waits, 0.95),
    idleShare: sum(nodeSeconds) > 0
      ? share(nodeSeconds[NODE_STATES.indexOf("idle")]!, sum(nodeSeconds))
      : undefined,
    tags: top.map(([tag, seconds]) => ({
      tag,
      seconds: Math.round(seconds),
      share: share(seconds, sessionSeconds),
    })),
  };
}

/** It takes a bucket's waits to be spread evenly, as Prometheus does, so the page agrees with the dashboard. */
function quantile(counts: number[], part: number): number | undefined {
  let rank = part * sum(counts);
  if (rank === 0) return undefined;
  let bucket = 0;
  while (rank > counts[bucket]!) rank -= counts[bucket++]!;
  const [low = 0, high] = [WAIT_BUCKETS[bucket - 1], WAIT_BUCKETS[bucket]!];
  return high === Infinity ? low : Math.round(low + (high - low) * rank / counts[bucket]!);
}

function share(part: number, whole: number): number {
  return Math.round(100 * part / whole) / 100;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

function columnSums(rows: number[][]): number[] {
  const sums: number[] = [];
  for (const row of rows) row.forEach((cell, i) => sums[i] = (sums[i] ?? 0) + cell);
  return sums;
}
