import { isAnyPlatform } from "../match/trigger_words.ts";
import { censusOf } from "../own/census.ts";
import type { Holding } from "../own/holding.ts";
import { cutName } from "../own/pods.ts";
import { byNode, onNodes } from "../own/slot_groups.ts";
import { maxNodesOf, type Pool } from "../pool.ts";
import type { GridNode } from "../snapshot.ts";
import { afterArrivals, type Deliveries, withoutOrders } from "./deliveries.ts";
import { type Health, healthAfter } from "./health.ts";
import { type Offer, offerOf, type SeenNodes, seenNodesOf, sizeOf } from "./offers.ts";

/** Milliseconds that requests wait before the first trial Node, and from one to the next. */
export const FIRST_TRIAL = 30_000;
const NEXT_TRIAL = 240_000;

/** A pool as one snapshot shows it, before the queue is shared out. */
export interface Member {
  /** Its place in the fleet. */
  readonly index: number;
  readonly pool: Pool;
  readonly holding: Holding;
  readonly seen: SeenNodes | undefined;
  /** One for each of its triggers. */
  readonly offers: readonly Offer[];
  readonly deliveries: Deliveries;
  readonly health: Health;
  /** The browser version of its newest Node, or empty. */
  readonly version: string;
  /** The platform that its own pods have shown. An image moves on to new versions, but not to another platform. */
  readonly platform: string | undefined;
  /** When it starts a trial Node, if requests are waiting for that. */
  readonly trialAt: number;
  /** How many requests a new Node takes. */
  readonly size: number;
  /** Its Nodes that hold a Job or a replica, and how many it may have by `maxNodes`. */
  readonly present: number;
  readonly maxNodes: number;
}

/** What has happened since the snapshot before. */
export interface News {
  readonly isNew: (node: GridNode) => boolean;
  readonly wasFailing: boolean;
}

export function memberOf(
  pool: Pool,
  index: number,
  holding: Holding,
  { isNew, wasFailing }: News,
  now: number,
): Member {
  const { triggers, past, isRenewed } = pool;
  // Pods that bear its name but bring another browser show that asking for more is in vain.
  const live = holding.groups.length > 0 ? holding.groups : holding.named;
  const arrivals = onNodes(live, isNew);
  const seen = seenNodesOf(triggers, past?.seen, live, arrivals, now);
  const { present, states: { busy } } = censusOf(holding.groups);
  const [arrived, finished] = [byNode(arrivals).length, censusOf(arrivals).states.draining];
  const before = isRenewed ? withoutOrders(past?.deliveries) : past?.deliveries;
  const subtractsJobs = holding.ownership.namedKind !== "replica" &&
    triggers.some(({ includeOngoingSessions }) => includeOngoingSessions);
  const sighting = { arrived, finished, present, busy, wasFailing, subtractsJobs };
  const deliveries = afterArrivals(before, sighting, now);
  const hasThreshold = triggers.every(({ activationThreshold }) => activationThreshold > 0);
  const signs = { deliveries, arrived, lastOverflow: past?.lastOverflow ?? -Infinity, hasThreshold };
  const stated = Math.min(...triggers.map(({ nodeMaxSessions }) => nodeMaxSessions ?? Infinity));
  return {
    index,
    pool,
    holding,
    seen,
    offers: triggers.map((trigger) => offerOf(trigger, seen)),
    deliveries,
    health: healthAfter(isRenewed ? undefined : past?.health, signs, now),
    version: seen?.stereotypes[0]?.version ?? past?.version ?? "",
    platform: seen?.workload === cutName(pool.name)
      ? seen.stereotypes.find(({ platform }) => !isAnyPlatform(platform))?.platform
      : undefined,
    trialAt: nextTrial(past?.trialAt, arrived > 0, now),
    size: stated < Infinity ? stated : sizeOf(seen),
    present,
    maxNodes: maxNodesOf(pool),
  };
}

/** The pool as it would be without `counting: keda`. */
export function asFleet(member: Member): Member {
  const offers = member.offers.map((offer) => ({
    ...offer,
    trigger: { ...offer.trigger, counting: "fleet" as const },
  }));
  return { ...member, offers };
}

/** When a pool starts a trial Node, given when it meant to and whether a Node has just come. */
function nextTrial(planned: number | undefined, hasArrival: boolean, now: number): number {
  if (planned === undefined) return now + FIRST_TRIAL;
  return hasArrival && now >= planned ? Math.max(planned + NEXT_TRIAL, now + FIRST_TRIAL) : planned;
}
