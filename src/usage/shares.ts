// Divides a plan's Nodes and requests among the accounts.
import type { Capabilities } from "../counting/match/capabilities.ts";
import { gridMatches } from "../counting/match/grid_matcher.ts";
import { emptyTally, type Tally } from "../counting/own/tally.ts";
import { isUnclaimed, type Waiting } from "../counting/share/queue.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";

/** Requests that wait in one line, and the Nodes that they wait for. */
export interface Share {
  /** Its pool's resource. The two shares that are no pool's have other keys. */
  readonly key: string;
  readonly nodes: Tally;
  readonly queued: number;
  /** What its requests ask for, and what its Nodes offer, as far as the plan tells. */
  readonly asks: readonly Capabilities[];
  readonly offers: readonly Capabilities[];
  /** The places in the plan of the pools that stand in for it. */
  readonly standIns: readonly number[];
}

/**
 * One share for each pool, in the plan's order, and two more. The Nodes of no pool have one. The requests that nothing
 * can run have the other, or their age would be taken for the wait of whatever test those Nodes start next.
 *
 * @param before The shares of the plan before, which tell what the requests that have just left asked for.
 */
export function sharesOf({ plan, pools }: FleetPlan, before: readonly Share[]): Share[] {
  const ofPools = plan.pools.map(({ owned, queued, standIns, past }, i): Share => {
    const { pool: { triggers }, pollers } = pools[i]!;
    const asks = triggers.map(({ stereotype }) => stereotype);
    return {
      key: pollers[0]!.resource,
      nodes: owned,
      queued,
      asks,
      offers: past.seen?.stereotypes ?? asks,
      standIns,
    };
  });
  const untaken = plan.waiting.filter(({ takers }) => takers.length === 0);
  const asksOf = (key: string, kinds: Waiting[]): readonly Capabilities[] =>
    kinds.length > 0
      ? kinds.map(({ request }) => request)
      : before.findLast((share) => share.key === key)?.asks ?? [];
  const unowned: Share = {
    key: "unowned",
    nodes: plan.unowned,
    queued: Math.max(0, ofPools.reduce((rest, { queued }) => rest - queued, plan.queued - plan.unclaimed)),
    asks: asksOf("unowned", untaken.filter((kind) => !isUnclaimed(kind))),
    offers: plan.nodeKinds.filter(({ pools }) => pools.length === 0).map(({ stereotype }) => stereotype),
    standIns: [],
  };
  const asks = asksOf("unclaimed", untaken.filter(isUnclaimed));
  const unclaimed = {
    key: "unclaimed",
    nodes: emptyTally(),
    queued: plan.unclaimed,
    asks,
    offers: asks,
    standIns: [],
  };
  return [...ofPools, unowned, unclaimed];
}

/** Whether a request that one share has lost can be one that another has gained. */
export function canMove(shares: readonly Share[], from: number, to: number): boolean {
  const [giver, taker] = [shares[from]!, shares[to]!];
  if (giver.standIns.includes(to) || taker.standIns.includes(from)) return true;
  // A trigger allows downloads by default, but its requests seldom ask for them.
  return giver.asks.some((request) =>
    taker.offers.some((stereotype) => gridMatches(stereotype, { ...request, downloads: false }))
  );
}
