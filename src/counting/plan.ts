// The one function that counts. It gives each Node and each request to a pool, and works out every pool's number.
import { afterArriving, afterAsking, arrivalTime, hasAsked } from "./arrivals.ts";
import type { Capabilities } from "./capabilities.ts";
import { type Census, censusOf } from "./census.ts";
import type { Member } from "./contest.ts";
import { longestWaiting, type NodeKind, nodeKindsOf, type Unclaimed, withKedaPools } from "./details.ts";
import { kedaDemand } from "./keda_number.ts";
import { type KnownNodes, type PoolMemory, recall } from "./memory.ts";
import { type Demand, nodesToStart, numberOf } from "./number.ts";
import { type Offer, offerOfLive, offerOfNodes, offerOfTrigger } from "./offers.ts";
import { hasBrowser, type Holding, holdingsOf } from "./ownership.ts";
import { allot, type Allotment, type Waiting } from "./queue.ts";
import { groupSlots, sharesOf, type SlotGroup } from "./slot_groups.ts";
import type { Snapshot } from "./snapshot.ts";
import { sparesFor } from "./spares.ts";
import { turnoverOf } from "./turnover.ts";

/** The triggers that poll one Grid, with what is remembered of them. */
export interface Fleet {
  readonly members: readonly Member[];
  /** Some of the Grid's triggers may not have polled yet. */
  readonly warmingUp: boolean;
  /** The `nodeIds` of the plan before, if there was one. */
  readonly nodeIds: readonly number[] | undefined;
}

export interface Plan {
  /** One for each member of the fleet, in its order. */
  readonly pools: readonly PoolPlan[];
  /** Requests that no free slot takes, and that no pool's Nodes can run. */
  readonly unclaimed: readonly Unclaimed[];
  /** The kinds of request that have waited longest, claimed or not, less those that free slots take. */
  readonly waiting: readonly Waiting[];
  /** Requests that free slots should take at once. */
  readonly placed: readonly (Waiting & { readonly stereotype: Capabilities })[];
  /** The Grid's Nodes, and whose they are. Those of no pool are static, or another scaler's. */
  readonly nodeKinds: readonly NodeKind[];
  readonly nodes: number;
  readonly queued: number;
  /** To remember, for telling which Nodes arrive. Undefined during the warm-up. */
  readonly nodeIds: readonly number[] | undefined;
}

export interface PoolPlan {
  readonly demand: Demand;
  /** What `counting: keda` would give. */
  readonly kedaMetric: number;
  readonly census: Census;
  readonly offer: Offer;
  /** To remember. */
  readonly memory: PoolMemory;
}

/** What a snapshot shows of one pool's Nodes. */
interface Sighting {
  readonly holding: Holding;
  readonly offer: Offer;
  readonly known: KnownNodes | undefined;
  /** How many of them were not in the snapshot before. */
  readonly arrived: number;
}

/**
 * @param now Milliseconds, on any clock that only goes forward.
 * @throws {ScalerError} past the limit on claims.
 */
export function plan(snapshot: Snapshot, fleet: Fleet, now: number): Plan {
  const { members, warmingUp } = fleet;
  const groups = groupSlots(snapshot, members.map(({ pool }) => pool));
  const holdings = holdingsOf(groups, members, now);
  const newcomers = newcomersOf(groups, fleet.nodeIds);
  const sightings = new Map(
    members.map((member) => [member, sight(member, holdings.get(member)!, newcomers, now)]),
  );
  const { allotments, unclaimed, placed } = allot(snapshot, groups, sightings, warmingUp, now);

  const pools = members.map((member): PoolPlan => {
    const keda = kedaDemand(member.pool, snapshot.requests, groups);
    const counted = count(member, sightings.get(member)!, allotments.get(member)!, keda, now);
    return warmingUp ? { ...counted, memory: {} } : counted;
  });
  const nodeIds = warmingUp ? undefined : snapshot.nodes.map(({ id }) => id);
  return {
    pools,
    unclaimed: withKedaPools(unclaimed, members.map(({ pool }) => pool)),
    waiting: longestWaiting(snapshot.requests, placed),
    placed,
    nodeKinds: nodeKindsOf(groups, members.map((member) => holdings.get(member)!)),
    nodes: snapshot.nodes.length,
    queued: snapshot.queue.length,
    nodeIds,
  };
}

/** For each group with any, its slots on the Nodes that have just arrived. */
function newcomersOf(groups: readonly SlotGroup[], nodeIds: Fleet["nodeIds"]): Map<SlotGroup, SlotGroup> {
  const before = new Set(nodeIds);
  const newcomers = new Map<SlotGroup, SlotGroup>();
  for (const group of nodeIds ? groups : []) {
    const shares = group.shares.filter(({ node }) => !before.has(node.id));
    if (shares.length > 0) newcomers.set(group, { ...group, shares });
  }
  return newcomers;
}

function sight(
  { pool, memory }: Member,
  holding: Holding,
  newcomers: Map<SlotGroup, SlotGroup>,
  now: number,
): Sighting {
  const asked = hasAsked(memory.arrivals, now);
  const before = recall(memory, now);
  // All triggers of one resource start the same pods, so each learns from any of them.
  const live = [
    ...new Set([
      ...holding.groups,
      ...holding.namesakes.filter(({ stereotype }) => hasBrowser(pool, stereotype)),
    ]),
  ];
  // Pods that come when asked for but bring another browser show that asking again is in vain.
  const telling = live.length === 0 && asked ? holding.namesakes : live;
  const arrivals = telling.flatMap((group) => newcomers.get(group) ?? []);

  // What Nodes on weaker evidence offered is void, for they have turned out not to be the pool's.
  const kept = before?.evidence === holding.evidence ? before.offer : undefined;
  const seen = arrivals.length === 0 ? kept : offerOfNodes(asked ? "asked" : "arrived", arrivals);
  const offer = seen ?? (live.length > 0 ? offerOfLive(pool, live) : offerOfTrigger(pool));
  const { evidence, workload } = holding;
  const known = live.length + holding.namesakes.length > 0
    ? { lastSeen: now, evidence, workload, offer: seen }
    : before;
  return { holding, offer, known, arrived: sharesOf(arrivals).length };
}

function count(
  { pool, memory }: Member,
  { holding, offer, known, arrived }: Sighting,
  { claimed, placed, doubtingSince }: Allotment,
  keda: Demand,
  now: number,
): PoolPlan {
  const census = censusOf(holding.groups);
  const arrivals = afterArriving(memory.arrivals, arrived, now);
  const size = pool.nodeMaxSessions ?? offer.size;
  const newNodes = Math.ceil((claimed - placed) / size);
  const turnover = pool.spareNodes === "auto"
    ? turnoverOf(memory.turnover, sharesOf(holding.groups), claimed, now)
    : undefined;
  const spare = sparesFor(pool.spareNodes, {
    census,
    newNodes,
    size,
    turnover,
    arrivalTime: arrivalTime(arrivals),
  }, now);
  const demand = pool.counting === "keda"
    ? keda
    : { claimed, placed, newNodes, ongoing: census.inUse, spare, ...numberOf(pool, census, newNodes, spare) };
  return {
    demand,
    kedaMetric: keda.metric,
    census,
    offer,
    memory: {
      nodes: known,
      turnover,
      arrivals: afterAsking(arrivals, nodesToStart(census, demand.newNodes, demand.spare), now),
      waitingSince: demand.newNodes > 0 ? memory.waitingSince ?? now : undefined,
      doubtingSince,
    },
  };
}
