import type { Census } from "./census.ts";
import type { Pool } from "./pool.ts";

/** A pool's metric, and what it is made of. */
export interface Demand {
  /** Queued requests that are the pool's. */
  readonly claimed: number;
  /** Those of them that free slots will take. */
  readonly placed: number;
  /** Nodes to start for the rest. */
  readonly newNodes: number;
  /** Nodes in use; or with KEDA's number, sessions. */
  readonly ongoing: number;
  /** Idle Nodes that the pool should have ready, whether it has them yet or not. */
  readonly spare: number;
  readonly metric: number;
  readonly active: boolean;
}

/** The HPA ignores a metric within a tenth of its replicas. */
const TOLERANCE = 10;

/** The Nodes to start: for waiting requests, and for the spares that idle Nodes do not cover. */
export function nodesToStart({ ready }: Census, newNodes: number, spare: number): number {
  return newNodes + Math.max(0, spare - ready);
}

export function numberOf(
  pool: Pool,
  census: Census,
  newNodes: number,
  spare: number,
): Pick<Demand, "metric" | "active"> {
  const toStart = nodesToStart(census, newNodes, spare);
  const hasWork = census.inUse + newNodes > pool.activationThreshold;
  if (pool.includeOngoingSessions) {
    return { metric: wholeSize(pool, census, toStart, spare), active: hasWork };
  }
  // KEDA makes no Job for an inactive trigger, not even a spare one.
  return { metric: toStart, active: newNodes > pool.activationThreshold || (hasWork && toStart > newNodes) };
}

/** How many Jobs or replicas the pool should have. */
function wholeSize(
  { mindsStrategy }: Pool,
  { inUse, ready, unused, kind }: Census,
  toStart: number,
  spare: number,
): number {
  if (toStart === 0) {
    // The strategy may be `accurate`, which would make Jobs for the running ones without end. No metric can remove
    // a Job, so 0 is safe in every strategy.
    return !mindsStrategy && kind === "job" && ready >= inUse ? 0 : inUse + spare;
  }
  const present = inUse + unused;
  const mayBeReplicas = kind === "replica" || kind === "either";
  return present + Math.max(toStart, mayBeReplicas ? Math.floor(present / TOLERANCE) + 1 : 0);
}
