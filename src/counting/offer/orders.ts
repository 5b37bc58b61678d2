// The Nodes that a pool has asked for and that have not come. A list of orders has the oldest first.

/** Only the oldest Nodes are timed. */
const MAX_NODES = 64;

/** Nodes that one plan asked for. */
export interface Order {
  /** In milliseconds. */
  readonly at: number;
  readonly count: number;
  /** How many Nodes the pool would have with the first of them. */
  readonly rank: number;
  /** The pool was late while they were on their way. */
  readonly wasLate: boolean;
}

export function nodesIn(orders: readonly Order[]): number {
  return orders.reduce((sum, { count }) => sum + count, 0);
}

/** Gives the orders for so many of the oldest Nodes, and those for the rest. */
export function split(orders: readonly Order[], nodes: number): [oldest: Order[], rest: Order[]] {
  const [oldest, rest]: [Order[], Order[]] = [[], []];
  for (const order of orders) {
    const count = Math.min(order.count, nodes);
    nodes -= count;
    if (count > 0) oldest.push({ ...order, count });
    if (count < order.count) rest.push({ ...order, count: order.count - count, rank: order.rank + count });
  }
  return [oldest, rest];
}

/**
 * Calls off the newest Nodes, or adds an order, so that this many are on their way.
 *
 * @param present The Nodes that the pool has now.
 */
export function resized(orders: readonly Order[], nodes: number, present: number, now: number): Order[] {
  const [standing, wanted] = [nodesIn(orders), Math.min(nodes, MAX_NODES)];
  if (wanted <= standing) return split(orders, wanted)[0];
  return [...orders, { at: now, count: wanted - standing, rank: present + standing + 1, wasLate: false }];
}
