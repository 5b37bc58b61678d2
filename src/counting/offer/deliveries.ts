// Whether a pool's Nodes come, and how fast. KEDA says nothing of the pods that it starts, so this goes by what the
// pool asked for and what then showed on the Grid. Each Node that comes fills the oldest order.
import { median } from "../../base/numbers.ts";
import { type LostJobs, lostJobsAfter } from "./lost_jobs.ts";

// All times are milliseconds.
/** The least and the most that a Node may take before its pool is late. The Grid fails a request after five minutes. */
const LEAST_PATIENCE = 60_000;
const MOST_PATIENCE = 200_000;
/** A Node that takes longer than this was held up by an outage, and not by a slow pod. */
const SLOWEST_POD = 300_000;
/** How long after asking a Node may still come. */
const MEMORY = 600_000;
/** A Java client gives up after waiting this long. */
const CLIENT_TIMEOUT = 180_000;
/** What a pool had at once counts for half as much after this long. */
const HALF_LIFE = 120_000;
const SAMPLES = 9;
const BATCHES = 5;
/** Only the oldest orders are timed. */
const MAX_ORDERS = 64;

/** One Node that a pool asked for. */
interface Order {
  readonly at: number;
  /** How many Nodes the pool would have with it. */
  readonly rank: number;
  /** The pool was late while this Node was on its way. */
  readonly wasLate: boolean;
}

export interface Deliveries {
  /** The Nodes that it asked for and that have not come, the oldest first. */
  readonly orders: readonly Order[];
  /** When it asked for each of those that requests are counting on. Spares and trial Nodes beside a stand-in are not. */
  readonly owed: readonly number[];
  /** How many Nodes the last plan asked for, and how many of those were owed. */
  readonly lastWanted: number;
  readonly lastOwed: number;
  readonly lastPlanned: number;
  readonly lastAsked: number;
  readonly lastArrived: number;
  readonly lastDeparted: number;
  /** How long the latest Nodes took. */
  readonly times: readonly number[];
  /** A batch is the Nodes that are on their way together. This is the slowest of each of the latest that came in time. */
  readonly slowest: readonly number[];
  /** The same for the batch that is coming now. */
  readonly batch: { readonly began: number; readonly slowest: number } | undefined;
  /** How long a Node took that came late, if no batch has come in time since. */
  readonly lateTime: number;
  /** The Nodes that it had in the last plan, those of them that were busy, and the most that it has ever had. */
  readonly present: number;
  readonly busy: number;
  readonly peak: number;
  /** Like `peak`, but it fades with time. */
  readonly recentPeak: number;
  readonly lostJobs: LostJobs | undefined;
}

const NONE: Deliveries = {
  orders: [],
  owed: [],
  lastWanted: 0,
  lastOwed: 0,
  lastPlanned: -Infinity,
  lastAsked: -Infinity,
  lastArrived: -Infinity,
  lastDeparted: -Infinity,
  times: [],
  slowest: [],
  lateTime: 0,
  batch: undefined,
  present: 0,
  busy: 0,
  peak: 0,
  recentPeak: 0,
  lostJobs: undefined,
};

/** Forgets what the pool asked for, and keeps what was learnt of its pods. */
export function withoutOrders(deliveries: Deliveries = NONE): Deliveries {
  return { ...deliveries, orders: [], owed: [], lastOwed: 0, batch: undefined };
}

/** A pool's Nodes in one snapshot. */
export interface Sighting {
  /** Those that were not in the snapshot before, and those of them that have already finished their test. */
  readonly arrived: number;
  readonly finished: number;
  readonly present: number;
  readonly busy: number;
  /** The Grid has failed since the snapshot before. */
  readonly wasFailing: boolean;
}

/** Fills the oldest orders with the Nodes that have just come. */
export function afterArrivals(
  before: Deliveries = NONE,
  { arrived, finished, present, busy, wasFailing }: Sighting,
  now: number,
): Deliveries {
  // What the last plan did not want may only have been hidden from it, but not for this long.
  const owed = now - before.lastAsked < LEAST_PATIENCE ? before.owed : before.owed.slice(0, before.lastOwed);
  const departed = before.present + arrived - present;
  const loss = {
    expected: before.present + before.lastOwed,
    wereBusy: before.busy,
    departed,
    present,
    wasFailing,
  };
  // If every Node that was asked for has come, KEDA is counting no lost Jobs.
  const allCame = arrived > 0 && arrived >= before.orders.length;
  const after = {
    ...before,
    orders: before.orders.slice(arrived),
    owed: owed.slice(arrived),
    lastPlanned: now,
    lastArrived: arrived > 0 ? now : before.lastArrived,
    lastDeparted: departed > 0 ? now : before.lastDeparted,
    present,
    busy,
    peak: Math.max(before.peak, present),
    recentPeak: Math.max(before.recentPeak / 2 ** ((now - before.lastPlanned) / HALF_LIFE), present),
    lostJobs: lostJobsAfter(allCame ? undefined : before.lostJobs, loss, now),
  };
  const learnt = arrived > 0 ? timed(after, before.orders, arrived, now) : after;
  // A Node whose test is over when it is first seen shows that others may have come and gone unseen.
  return finished > 0 && wouldKeepUp(learnt) ? withoutOrders(learnt) : learnt;
}

/** Whether all its requests would get a Node in time, even if it could have no more Nodes at once than it lately had. */
function wouldKeepUp(deliveries: Deliveries): boolean {
  const { owed, lastOwed, recentPeak } = deliveries;
  const rounds = Math.max(owed.length, lastOwed) / recentPeak;
  return rounds * (arrivalTime(deliveries) ?? LEAST_PATIENCE) <= CLIENT_TIMEOUT;
}

/** Learns from the orders that have just been filled how long the pool's pods take. */
function timed(deliveries: Deliveries, standing: readonly Order[], arrived: number, now: number): Deliveries {
  const filled = standing.slice(0, arrived);
  const { orders, peak, lastDeparted, lastWanted, lostJobs, times, batch } = deliveries;
  // An order for more Nodes than the pool has ever had may have waited at its maximum, which says nothing of pods. That
  // is likely if a Node has just left, or if the order was called off and a newer one accounts for the Node.
  const mayReplace = now - lastDeparted < LEAST_PATIENCE ||
    (arrived <= lastWanted && lastWanted < standing.length);
  // A late Node may also have been held back by KEDA, on account of lost Jobs.
  const wasQuick = times.some((time) => time < LEAST_PATIENCE);
  const isHeldBack = ({ at, wasLate }: Order): boolean =>
    wasLate && lostJobs !== undefined && (lostJobs.afterFailure || (wasQuick && at >= lostJobs.since));
  const taken = filled.filter((order) =>
    (order.rank <= peak || !mayReplace) && !isHeldBack(order) && now - order.at <= SLOWEST_POD
  ).map(({ at }) => now - at);
  if (taken.length === 0) return deliveries;

  const learnt = { ...deliveries, times: [...times, ...new Set(taken)].slice(-SAMPLES) };
  if (filled.some(({ wasLate }) => wasLate)) {
    return { ...learnt, lateTime: Math.max(deliveries.lateTime, ...taken), batch: undefined };
  }
  const coming = { began: batch?.began ?? filled[0]!.at, slowest: Math.max(batch?.slowest ?? 0, ...taken) };
  // Under a steady load some Node is always on its way, so a batch also ends by the clock.
  const isWhole = (orders[0]?.at ?? Infinity) - coming.began > MOST_PATIENCE;
  if (!isWhole) return { ...learnt, batch: coming };
  // A short outage looks just like slow pods, so a batch that comes in time replaces what a late one taught.
  const slowest = [...deliveries.slowest, coming.slowest].slice(-BATCHES);
  return { ...learnt, slowest, batch: undefined, lateTime: 0 };
}

/** What a plan asks of a pool. */
export interface Asking {
  /** All the Nodes that it lacks, those on their way included. */
  readonly asked: number;
  /** Those of them that requests are counting on. */
  readonly owed: number;
  readonly isLate: boolean;
  /** It is late, and other pools have taken requests of its. */
  readonly isRelieved: boolean;
}

export function afterAsking(
  before: Deliveries,
  { asked, owed, isLate, isRelieved }: Asking,
  now: number,
): Deliveries {
  const resized = <T>(list: readonly T[], count: number, fresh: (i: number) => T): T[] =>
    Array.from({ length: Math.min(count, MAX_ORDERS) }, (_, i) => list[i] ?? fresh(i));
  const standing = isLate ? before.orders.map((order) => ({ ...order, wasLate: true })) : before.orders;
  // A late pool's pods are still on their way when its requests have gone elsewhere, and are timed when they come.
  const awaited = standing.filter(({ at, wasLate }) => wasLate && now - at <= SLOWEST_POD).length;
  const orders = resized(standing, Math.max(asked, awaited), (i) => {
    return { at: now, rank: before.present + i + 1, wasLate: false };
  });
  // The Grid hides requests while it tries them on a new Node, so it takes two plans in a row to call a Node off.
  const mayBeHidden = isRelieved ? 0 : Math.min(before.owed.length, before.lastOwed);
  return {
    ...before,
    orders,
    owed: resized(before.owed, Math.max(owed, mayBeHidden), () => now),
    lastWanted: asked,
    lastOwed: owed,
    lastAsked: asked > 0 ? now : before.lastAsked,
    batch: orders.length > 0 ? before.batch : undefined,
  };
}

/** How long a Node may take before its pool is late: half as long again as its slow pods take. */
export function patience({ slowest, batch, lateTime }: Deliveries): number {
  const slow = Math.max(...slowest, batch?.slowest ?? 0, lateTime);
  return Math.min(Math.max(LEAST_PATIENCE, 1.5 * slow), MOST_PATIENCE);
}

/** If a Node that requests are counting on has not come in time, this is when it was asked for. */
export function overdueSince(deliveries: Deliveries, now: number): number | undefined {
  const [askedAt = now] = deliveries.owed;
  return now - askedAt >= patience(deliveries) ? askedAt : undefined;
}

/** Whether a Node that comes now can be one that the pool asked for. */
export function hasAsked({ lastAsked }: Deliveries = NONE, now: number): boolean {
  return now - lastAsked < MEMORY;
}

/** From asking for a Node until it shows on the Grid: the median of the latest. */
export function arrivalTime({ times }: Deliveries): number | undefined {
  return median(times);
}
