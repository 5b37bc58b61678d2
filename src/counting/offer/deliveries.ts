// Whether a pool's Nodes come. KEDA says nothing of the pods that it starts, so this goes by what the pool asked for
// and what then showed on the Grid. Each Node that comes fills the oldest order.
import { type LostJobs, lostJobsAfter } from "./lost_jobs.ts";
import { nodesIn, type Order, resized, split } from "./orders.ts";
import { arrivalTime, LEAST_PATIENCE, type Pace, paceAfter, patience, UNKNOWN_PACE } from "./pace.ts";

// All times are milliseconds.
/** A Node that takes longer than this was held up by an outage, and not by a slow pod. */
const SLOWEST_POD = 300_000;
/** How long after asking a Node may still come. */
const MEMORY = 600_000;
/** A Java client gives up after waiting this long. */
const CLIENT_TIMEOUT = 180_000;
/** What a pool had at once counts for half as much after this long. */
const HALF_LIFE = 120_000;

export interface Deliveries {
  /** The Nodes that it asked for and that have not come, the oldest first. */
  readonly orders: readonly Order[];
  /** Those of them that requests are counting on. Spares and trial Nodes beside a stand-in are not. */
  readonly owed: readonly Order[];
  /** How many Nodes the last plan asked for, and how many of those were owed. */
  readonly lastWanted: number;
  readonly lastOwed: number;
  readonly lastPlanned: number;
  readonly lastAsked: number;
  readonly lastArrived: number;
  readonly lastDeparted: number;
  readonly pace: Pace;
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
  pace: UNKNOWN_PACE,
  present: 0,
  busy: 0,
  peak: 0,
  recentPeak: 0,
  lostJobs: undefined,
};

/** Forgets what the pool asked for, and keeps what was learnt of its pods. */
export function withoutOrders(deliveries: Deliveries = NONE): Deliveries {
  return { ...deliveries, orders: [], owed: [], lastOwed: 0, pace: { ...deliveries.pace, batch: undefined } };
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
  /** KEDA may take the pool's running Jobs off its metric, so lost Jobs can hold new ones back. */
  readonly subtractsJobs: boolean;
}

/** Fills the oldest orders with the Nodes that have just come. */
export function afterArrivals(
  before: Deliveries = NONE,
  { arrived, finished, present, busy, wasFailing, subtractsJobs }: Sighting,
  now: number,
): Deliveries {
  // What the last plan did not want may only have been hidden from it, but not for this long.
  const owed = now - before.lastAsked < LEAST_PATIENCE ? before.owed : split(before.owed, before.lastOwed)[0];
  const [filled, open] = split(before.orders, arrived);
  const departed = before.present + arrived - present;
  const loss = {
    expected: before.present + before.lastOwed,
    wereBusy: before.busy,
    departed,
    present,
    wasFailing,
  };
  // If every Node that was asked for has come, KEDA is counting no lost Jobs.
  const allCame = arrived > 0 && open.length === 0;
  const after = {
    ...before,
    orders: open,
    owed: split(owed, arrived)[1],
    lastPlanned: now,
    lastArrived: arrived > 0 ? now : before.lastArrived,
    lastDeparted: departed > 0 ? now : before.lastDeparted,
    present,
    busy,
    peak: Math.max(before.peak, present),
    recentPeak: Math.max(before.recentPeak / 2 ** ((now - before.lastPlanned) / HALF_LIFE), present),
    lostJobs: subtractsJobs ? lostJobsAfter(allCame ? undefined : before.lostJobs, loss, now) : undefined,
  };
  const timed = filled.filter((order) => tellsOfPods(order, before, after, arrived, now));
  const learnt = { ...after, pace: paceAfter(before.pace, { filled, timed, open }, now) };
  // A Node whose test is over when it is first seen shows that others may have come and gone unseen.
  return finished > 0 && wouldKeepUp(learnt) ? withoutOrders(learnt) : learnt;
}

/** Whether all its requests would get a Node in time, even if it could have no more Nodes at once than it lately had. */
function wouldKeepUp({ owed, lastOwed, recentPeak, pace }: Deliveries): boolean {
  const rounds = Math.max(nodesIn(owed), lastOwed) / recentPeak;
  return rounds * (arrivalTime(pace) ?? LEAST_PATIENCE) <= CLIENT_TIMEOUT;
}

/** Whether an order that has just been filled waited for nothing but its pods. */
function tellsOfPods(
  { at, rank, wasLate }: Order,
  before: Deliveries,
  { peak, lastDeparted, lastWanted, lostJobs, pace }: Deliveries,
  arrived: number,
  now: number,
): boolean {
  // An order for more Nodes than the pool has ever had may have waited at its maximum. That is likely if a Node has
  // just left, or if the order was called off and a newer one accounts for the Node.
  const mayReplace = now - lastDeparted < LEAST_PATIENCE ||
    (arrived <= lastWanted && lastWanted < nodesIn(before.orders));
  // A late Node may also have been held back by KEDA, on account of lost Jobs.
  const wasQuick = pace.times.some((time) => time < LEAST_PATIENCE);
  const isHeldBack = wasLate && lostJobs !== undefined &&
    (lostJobs.afterFailure || (wasQuick && at >= lostJobs.since));
  return (rank <= peak || !mayReplace) && !isHeldBack && now - at <= SLOWEST_POD;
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
  const standing = isLate ? before.orders.map((order) => ({ ...order, wasLate: true })) : before.orders;
  // A late pool's pods are still on their way when its requests have gone elsewhere, and are timed when they come.
  const awaited = nodesIn(standing.filter(({ at, wasLate }) => wasLate && now - at <= SLOWEST_POD));
  const orders = resized(standing, Math.max(asked, awaited), before.present, now);
  // The Grid hides requests while it tries them on a new Node, so it takes two plans in a row to call a Node off.
  const mayBeHidden = isRelieved ? 0 : Math.min(nodesIn(before.owed), before.lastOwed);
  return {
    ...before,
    orders,
    owed: resized(before.owed, Math.max(owed, mayBeHidden), before.present, now),
    lastWanted: asked,
    lastOwed: owed,
    lastAsked: asked > 0 ? now : before.lastAsked,
    pace: orders.length > 0 ? before.pace : { ...before.pace, batch: undefined },
  };
}

/** If a Node that requests are counting on has not come in time, this is when it was asked for. */
export function overdueSince({ owed, pace }: Deliveries, now: number): number | undefined {
  const askedAt = owed[0]?.at ?? now;
  return now - askedAt >= patience(pace) ? askedAt : undefined;
}

/** Whether a Node that comes now can be one that the pool asked for. */
export function hasAsked({ lastAsked }: Deliveries = NONE, now: number): boolean {
  return now - lastAsked < MEMORY;
}
