// Measures how long a pool's Nodes take to come. KEDA says nothing of the pods that it starts, so this goes by
// what the pool asked for and what then showed on the Grid.

/** Milliseconds that a Node may take, beyond which its arrival says nothing about the next one's. */
const LONGEST = 600_000;
const SAMPLES = 9;
const MAX_ORDERS = 64;

export interface Arrivals {
  /** The Nodes that are still wanted, the oldest first. */
  readonly orders: readonly { readonly at: number; readonly count: number }[];
  /** When the pool last wanted a Node. */
  readonly lastAsked: number;
  /** When it last got one. */
  readonly lastArrived: number | undefined;
  /** The milliseconds that the latest ones took. */
  readonly times: readonly number[];
}

/** Fills the oldest orders with the Nodes that have just come. */
export function afterArriving(
  arrivals: Arrivals | undefined,
  count: number,
  now: number,
): Arrivals | undefined {
  if (!arrivals || count === 0) return arrivals;
  const [filled, orders] = split(arrivals.orders, count);
  const times = filled.map(({ at }) => now - at).filter((time) => time < LONGEST);
  return { ...arrivals, orders, lastArrived: now, times: [...arrivals.times, ...times].slice(-SAMPLES) };
}

/** @param wanted All the Nodes that the pool lacks now, those on their way included. */
export function afterAsking(
  arrivals: Arrivals | undefined,
  wanted: number,
  now: number,
): Arrivals | undefined {
  if (wanted === 0) return arrivals && { ...arrivals, orders: [] };
  const [orders] = split(arrivals?.orders ?? [], wanted);
  const more = wanted - orders.reduce((sum, { count }) => sum + count, 0);
  if (more > 0 && orders.length < MAX_ORDERS) orders.push({ at: now, count: more });
  return { lastArrived: undefined, times: [], ...arrivals, orders, lastAsked: now };
}

/** Whether a Node that comes now can be one that the pool asked for. */
export function hasAsked(arrivals: Arrivals | undefined, now: number): boolean {
  return arrivals !== undefined && now - arrivals.lastAsked < LONGEST;
}

/** Milliseconds from asking for a Node until it shows on the Grid: the median of the latest. */
export function arrivalTime(arrivals: Arrivals | undefined): number | undefined {
  const times = arrivals?.times.toSorted((a, b) => a - b);
  return times?.[times.length >> 1];
}

type Order = Arrivals["orders"][number];

/** The orders for the first `count` Nodes, and the rest. */
function split(orders: readonly Order[], count: number): [Order[], Order[]] {
  const [first, rest]: [Order[], Order[]] = [[], []];
  for (const order of orders) {
    const part = Math.min(order.count, count);
    count -= part;
    if (part > 0) first.push({ at: order.at, count: part });
    if (part < order.count) rest.push({ at: order.at, count: order.count - part });
  }
  return [first, rest];
}
