// How long a pool's pods take, from being asked for until their Nodes show on the Grid.
import { median } from "../../base/numbers.ts";
import type { Order } from "./orders.ts";

// All times are milliseconds.
/** The least and the most that a Node may take before its pool is late. The Grid fails a request after five minutes. */
export const LEAST_PATIENCE = 60_000;
const MOST_PATIENCE = 200_000;
const SAMPLES = 9;
const BATCHES = 5;

export interface Pace {
  /** How long the latest Nodes took. */
  readonly times: readonly number[];
  /** A batch is the Nodes that are on their way together. This is the slowest of each of the latest that came in time. */
  readonly slowest: readonly number[];
  /** The same for the batch that is coming now. */
  readonly batch: { readonly began: number; readonly slowest: number } | undefined;
  /** How long a Node took that came late, if no batch has come in time since. */
  readonly lateTime: number;
}

export const UNKNOWN_PACE: Pace = { times: [], slowest: [], batch: undefined, lateTime: 0 };

/** The orders that one snapshot has filled. */
export interface Filling {
  readonly filled: readonly Order[];
  /** Those of them that waited for nothing but their pods. */
  readonly timed: readonly Order[];
  /** The orders that are still open. */
  readonly open: readonly Order[];
}

export function paceAfter(before: Pace, { filled, timed, open }: Filling, now: number): Pace {
  if (timed.length === 0) return before;
  const taken = timed.map(({ at }) => now - at);
  const learnt = { ...before, times: [...before.times, ...new Set(taken)].slice(-SAMPLES) };
  if (filled.some(({ wasLate }) => wasLate)) {
    return { ...learnt, lateTime: Math.max(before.lateTime, ...taken), batch: undefined };
  }
  const { began = filled[0]!.at, slowest = 0 } = before.batch ?? {};
  const batch = { began, slowest: Math.max(slowest, ...taken) };
  // Under a steady load some Node is always on its way, so a batch also ends by the clock.
  const isWhole = (open[0]?.at ?? Infinity) - began > MOST_PATIENCE;
  if (!isWhole) return { ...learnt, batch };
  // A short outage looks just like slow pods, so a batch that comes in time replaces what a late one taught.
  return {
    ...learnt,
    slowest: [...before.slowest, batch.slowest].slice(-BATCHES),
    batch: undefined,
    lateTime: 0,
  };
}

/** How long a Node may take before its pool is late: half as long again as its slow pods take. */
export function patience({ slowest, batch, lateTime }: Pace): number {
  const slow = Math.max(...slowest, batch?.slowest ?? 0, lateTime);
  return Math.min(Math.max(LEAST_PATIENCE, 1.5 * slow), MOST_PATIENCE);
}

/** How long a Node usually takes: the median of the latest. */
export function arrivalTime({ times }: Pace): number | undefined {
  return median(times);
}
