import type { Queued } from "./crowd.ts";
import type { PoolMatcher } from "./pool.ts";
import type { GridNode, Snapshot } from "./snapshot.ts";

/** A pool's metric, and what it is made of. */
export interface Demand {
  /** Queued requests that the pool serves. */
  readonly claimed: number;
  /** Those of them that free slots will take. */
  readonly placed: number;
  /** Nodes to start for the rest. */
  readonly newNodes: number;
  /** Busy sessions, or busy Nodes with `ongoingUnit: nodes`. */
  readonly ongoing: number;
  readonly metric: number;
  readonly active: boolean;
}

export function demandOf(snapshot: Snapshot, matcher: PoolMatcher): Demand {
  const { pool } = matcher;
  let claimed = claimedOf(snapshot.queue, matcher);
  for (const crowd of snapshot.crowds) {
    claimed += claimedOf(matcher.looksFurther(crowd.sample) ? crowd : [crowd.sample], matcher);
  }

  let free = 0;
  let ongoing = 0;
  for (const node of snapshot.nodes) {
    const { total, busy } = slotsOn(node, matcher);
    // A request needs both a free matching slot and room under the Node's own maximum.
    if (node.up) free += Math.max(0, Math.min(node.maxSession - node.sessionCount, total - busy));
    ongoing += pool.ongoingUnit === "nodes" ? Math.min(busy, 1) : busy;
  }

  const placed = Math.min(claimed, free);
  const newNodes = Math.ceil((claimed - placed) / pool.nodeMaxSessions);
  const metric = newNodes + (pool.includeOngoingSessions ? ongoing : 0);
  return { claimed, placed, newNodes, ongoing, metric, active: metric > pool.activationThreshold };
}

/** The pool's slots on this Node. */
export function slotsOn(node: GridNode, matcher: PoolMatcher): { total: number; busy: number } {
  let total = 0;
  let busy = 0;
  for (const slots of node.slots) {
    if (!matcher.owns(slots.stereotype)) continue;
    total += slots.total;
    busy += slots.busy;
  }
  return { total, busy };
}

function claimedOf(queue: Iterable<Queued>, matcher: PoolMatcher): number {
  let claimed = 0;
  for (const requests of queue) if (matcher.claims(requests)) claimed += requests.count;
  return claimed;
}
