// The one function that counts. Its steps are the folders beside it, and each adds to what is known of a pool:
//
//   match  Whether a request, a Node and a trigger fit one another.
//   own    A `Holding` is the Nodes that are a pool's, and a `Census` counts them by their state.
//   offer  A `Member` is a pool with its holding, what its next Node can run, and its health.
//   share  A `Portion` is the queued requests that a member gets.
//   size   A `Need` is the Nodes that a portion takes, and a `Demand` is what KEDA is then told for one trigger.
import { keysOf } from "./match/trigger.ts";
import { hasAsked } from "./offer/deliveries.ts";
import { asFleet, memberOf } from "./offer/member.ts";
import type { Census } from "./own/census.ts";
import { type NodeKind, nodeKindsOf } from "./own/node_kinds.ts";
import { holdingsOf } from "./own/ownership.ts";
import { cutName } from "./own/pods.ts";
import { groupSlots } from "./own/slot_groups.ts";
import { talliesOf, type Tally } from "./own/tally.ts";
import { fullName, type Past, type Pool } from "./pool.ts";
import { place, type Placed } from "./share/placement.ts";
import { isUnclaimed, shareOut, type Waiting } from "./share/queue.ts";
import { kedaCounter } from "./size/keda_number.ts";
import { needsOf } from "./size/needs.ts";
import { type Numbers, numbersOf } from "./size/number.ts";
import type { GridNode, Snapshot } from "./snapshot.ts";

/** The pools that poll one Grid. */
export interface Fleet {
  readonly pools: readonly Pool[];
  /** Some of the Grid's triggers may not have polled yet. */
  readonly warmingUp: boolean;
  /** The `nodeIds` of the plan before, if there was one. */
  readonly nodeIds?: readonly number[] | undefined;
  /** The Grid has failed since the plan before. */
  readonly wasFailing?: boolean;
}

export interface Plan {
  /** One for each pool of the fleet, in its order. */
  readonly pools: readonly PoolPlan[];
  /** The first kinds of request that free slots should take at once, and the first of those that they do not. */
  readonly placed: readonly Placed[];
  readonly waiting: readonly Waiting[];
  /** How many requests are queued, and how many of them no trigger claims and no static Node can run. */
  readonly queued: number;
  readonly unclaimed: number;
  /** The Grid's Nodes, and whose they are. Those of no pool are static, or another scaler's. */
  readonly nodeKinds: readonly NodeKind[];
  readonly nodeIds: readonly number[];
  /** The Nodes of no pool. With each pool's `owned`, they add up to the Grid. */
  readonly unowned: Tally;
  readonly tags: Snapshot["tags"];
}

export interface PoolPlan {
  /** One for each of the pool's triggers, in their order. */
  readonly numbers: readonly Numbers[];
  readonly census: Census;
  readonly owned: Tally;
  /** The queued requests that are the pool's. One that several pools start a Node for counts in only one of them. */
  readonly queued: number;
  /** The places in the fleet of a few pools that take its requests, or that last did while it has not been sound. */
  readonly standIns: readonly number[];
  readonly past: Past;
}

/**
 * @param now Milliseconds, on any clock that only goes forward.
 * @param maxKinds How many kinds of request to list. A plan is copied out of the Worker while polls wait for it.
 */
export function plan(
  snapshot: Snapshot,
  { pools, warmingUp, nodeIds, wasFailing = false }: Fleet,
  now: number,
  maxKinds = 200,
): Plan {
  const { requests, nodes } = snapshot;
  const triggers = pools.flatMap(({ triggers }) => triggers);
  const groups = groupSlots(
    snapshot,
    triggers.flatMap(keysOf),
    new Set(pools.map(({ name }) => cutName(name))),
  );
  const before = new Set(nodeIds);
  const isNew = ({ id }: GridNode): boolean => nodeIds !== undefined && !before.has(id);

  const owners = pools.map(({ namespace, name, triggers, past }) => ({
    namespace,
    name,
    triggers,
    ownership: past?.ownership,
    isNewcomer: !past?.wasWarm,
    hasAsked: hasAsked(past?.deliveries, now),
  }));
  const holdings = holdingsOf(groups, owners, isNew, warmingUp, now);
  const members = pools.map((pool, index) =>
    memberOf(pool, index, holdings[index]!, { isNew, wasFailing }, now)
  );
  const placed = place(snapshot.queue, groups, members);
  const queue = { requests, placed, groups, warmingUp, now };
  const { portions, waiting } = shareOut(queue, members);
  const needs = needsOf(portions, now);
  // A team that counts as KEDA does can see what it would get by switching.
  const fleetNeeds = triggers.some(({ counting }) => counting === "keda")
    ? needsOf(shareOut(queue, members.map(asFleet)).portions, now)
    : needs;
  const byKeda = kedaCounter(requests, groups);
  const { owned, unowned } = talliesOf(nodes, holdings);
  const isFirstWarmUp = ({ past }: Pool): boolean => warmingUp && !past?.wasWarm;
  const places = new Map(pools.map((pool, i) => [fullName(pool), i]));

  return {
    pools: needs.map((need, i) => ({
      numbers: numbersOf(need, fleetNeeds[i]!, isFirstWarmUp(pools[i]!), byKeda),
      census: need.census,
      owned: owned[i]!,
      queued: need.portion.credited,
      standIns: need.past.standIns.flatMap((name) => places.get(name) ?? []),
      past: { ...need.past, wasWarm: !isFirstWarmUp(pools[i]!) },
    })),
    placed: placed.values().take(maxKinds).toArray(),
    waiting: [...Map.groupBy(waiting, isUnclaimed).values()].flatMap((kinds) => kinds.slice(0, maxKinds)),
    queued: snapshot.queue.length,
    unclaimed: waiting.filter(isUnclaimed).reduce((sum, { count }) => sum + count, 0),
    nodeKinds: nodeKindsOf(groups, holdings),
    nodeIds: nodes.map(({ id }) => id),
    unowned,
    tags: snapshot.tags,
  };
}
