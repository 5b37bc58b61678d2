// What a plan tells of the Grid beyond the pools' numbers, so that a diagnosis needs no snapshot. A plan is copied
// out of the Worker while polls wait for it, so each list has a bound.
import type { Capabilities } from "./capabilities.ts";
import { kedaClaims } from "./keda_rule.ts";
import type { Holding } from "./ownership.ts";
import type { Pool } from "./pool.ts";
import type { Waiting } from "./queue.ts";
import type { Share, SlotGroup } from "./slot_groups.ts";
import type { Requests } from "./snapshot.ts";

const MAX_WAITING_KINDS = 200;
const MAX_NODE_KINDS = 2000;
const MAX_IDS = 16;
/** Most lists are empty, and one that they share is copied only once. */
const NONE: readonly number[] = [];

/** Requests that no pool's Nodes can run. */
export interface Unclaimed extends Waiting {
  /** The place in the fleet of a pool with KEDA's number that starts Nodes for them all the same. */
  readonly kedaPool?: number;
}

/** Like Nodes of one workload, or of none. */
export interface NodeKind extends Pick<SlotGroup, "stereotype" | "workload"> {
  /** The places in the fleet of the pools that count them. */
  readonly pools: readonly number[];
  /** How many are `UP`; how many of those have no session and no request placed; and how many run a session. */
  readonly up: number;
  readonly idle: number;
  readonly busy: number;
  /** The ids of the first few without a session: those that are draining, and those with a request placed on them. */
  readonly drained: readonly number[];
  readonly chosen: readonly number[];
}

export function withKedaPools(unclaimed: readonly Waiting[], pools: readonly Pool[]): readonly Unclaimed[] {
  const fixed = pools.filter(({ counting }) => counting === "keda");
  return unclaimed.map((waiting) => {
    const pool = fixed.find((pool) => kedaClaims(pool, waiting.request));
    return pool ? { ...waiting, kedaPool: pools.indexOf(pool) } : waiting;
  });
}

/** The first kinds of request in the queue that free slots do not take. */
export function longestWaiting(requests: readonly Requests[], placed: readonly Waiting[]): Waiting[] {
  const taken = new Map<Capabilities, number>(placed.map(({ request, count }) => [request, count]));
  return requests.values()
    .map(({ capabilities: request, count }) => ({ request, count: count - (taken.get(request) ?? 0) }))
    .filter(({ count }) => count > 0).take(MAX_WAITING_KINDS).toArray();
}

/** @param holdings In the fleet's order. */
export function nodeKindsOf(groups: readonly SlotGroup[], holdings: readonly Holding[]): NodeKind[] {
  const owners = new Map<SlotGroup, number[]>();
  holdings.forEach(({ groups }, i) => groups.forEach((group) => owners.getOrInsert(group, []).push(i)));
  const ids = (shares: Share[]): readonly number[] =>
    shares.length === 0 ? NONE : shares.slice(0, MAX_IDS).map(({ node }) => node.id);
  return groups.slice(0, MAX_NODE_KINDS).map((group) => {
    const { stereotype, workload, shares } = group;
    const up = shares.filter(({ node }) => node.status === "up");
    return {
      stereotype,
      workload,
      pools: owners.get(group) ?? NONE,
      up: up.length,
      idle: up.filter(({ node, placed }) => node.sessionCount + placed === 0).length,
      busy: shares.filter(({ busy }) => busy > 0).length,
      drained: ids(shares.filter(({ node }) => node.status === "draining" && node.sessionCount === 0)),
      chosen: ids(up.filter(({ node, placed }) => placed > 0 && node.sessionCount === 0)),
    };
  });
}
