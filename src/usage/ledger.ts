import type { Capabilities } from "../counting/match/capabilities.ts";
import { gridMatches } from "../counting/match/grid_matcher.ts";
import type { Tally } from "../counting/own/tally.ts";
import type { Events } from "../fleet/events.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import { SILENCE } from "../fleet/poller.ts";
import { Account, NO_TAG } from "./account.ts";
import { EMPTY_QUEUE, estimateWaits, type Queue } from "./waits.ts";

/** Tags that all of a Grid's pools may have together. Each is a series of its own. */
const TAGS_OF_GRID = 3000;
/** A restarted Distributor lists no Nodes until their next heartbeat, and their sessions are not new when they return. */
const REMEMBER_SESSIONS = 300_000;

/** One account's part of a plan. */
interface Share {
  readonly account: Account;
  readonly nodes: Tally;
  readonly queued: number;
  /** What its requests ask for, and what its Nodes offer, as far as the plan tells. */
  readonly asks: readonly Capabilities[];
  readonly offers: readonly Capabilities[];
  /** The places in the plan of the pools that stand in for it. */
  readonly standIns: readonly number[];
}

/**
 * Follows each Grid's plans, and gives the way to its ledger.
 *
 * @param hasTag Whether the sessions' time is added up by a usage tag.
 */
export function keepLedgers(events: Events, hasTag: boolean): (fleet: GridFleet) => Ledger | undefined {
  const ledgers = new WeakMap<GridFleet, Ledger>();
  events.on("plan", ({ fleet, plan, wasFailing }) => {
    const ledger = ledgers.getOrInsertComputed(fleet, () => new Ledger(hasTag));
    for (const resource of ledger.pools.keys()) {
      if (!fleet.records.has(resource)) ledger.pools.delete(resource);
    }
    ledger.advance(plan, wasFailing);
  });
  return (fleet) => ledgers.get(fleet);
}

/** Keeps the accounts of one Grid, from one plan to the next. Each Node and each session is in exactly one. */
export class Ledger {
  /** By resource. */
  readonly pools = new Map<string, Account>();
  readonly unowned = new Account();
  readonly #hasTag: boolean;
  /** When each session was last seen. */
  readonly #sessions = new Map<number, number>();
  #last: { at: number; shares: readonly Share[] } = { at: -Infinity, shares: [] };
  #queues = new Map<Account, Queue>();
  /** The last requests that no pool took. */
  #unclaimed: readonly Capabilities[] = [];

  constructor(hasTag: boolean) {
    this.#hasTag = hasTag;
  }

  /** @param wasFailing The Grid has failed since the plan before. */
  advance(plan: FleetPlan, wasFailing: boolean): void {
    const [{ at }, last, shares] = [plan, this.#last, this.#sharesOf(plan)];
    // After a silence nobody knows when the sessions started, so they are only noted.
    const isFirst = at - last.at >= SILENCE;
    const sightings = shares.map(({ account, nodes, queued }) => ({
      before: !isFirst && this.#queues.get(account) || EMPTY_QUEUE,
      queued: queued + nodes.starting,
      started: isFirst ? 0 : nodes.sessions.filter((id) => !this.#sessions.has(id)).length,
    }));
    const estimates = estimateWaits(
      sightings,
      isFirst ? at : last.at,
      at,
      (from, to) => canMove(shares, from, to),
    );
    this.#queues = new Map(shares.map(({ account }, i) => [account, estimates[i]!.queue]));
    shares.forEach(({ account, nodes, queued }, i) => {
      // A pool's row shows its census, in which a Node of doubtful owner counts for each pool that may have it.
      const { busy, idle } = (plan.plan.pools[i]?.census ?? nodes).states;
      account.history.add(at, { waiting: queued, inUse: busy, nodes: busy + idle });
      account.addWaits(estimates[i]!, at);
    });

    // Nodes are taken to stay as they were until the next plan, but not across a failure or a silence.
    if (!isFirst && !wasFailing) {
      for (const { account, nodes } of last.shares) account.addNodeTime(nodes.states, at - last.at, at);
      if (this.#hasTag) this.#addSessionTime(shares, plan, at - last.at);
    }
    for (const { nodes } of shares) for (const id of nodes.sessions) this.#sessions.set(id, at);
    for (const [id, seen] of this.#sessions) if (at - seen > REMEMBER_SESSIONS) this.#sessions.delete(id);
    this.#last = { at, shares };
  }

  #addSessionTime(shares: Share[], { plan, at }: FleetPlan, time: number): void {
    let room = TAGS_OF_GRID;
    for (const account of [this.unowned, ...this.pools.values()]) {
      account.forgetOldTags(at);
      room -= account.sessionSeconds.size;
    }
    for (const { account, nodes } of shares) {
      for (const id of nodes.sessions) {
        const { size } = account.sessionSeconds;
        account.addSessionTime(plan.tags?.get(id) ?? NO_TAG, time, at, room > 0);
        room -= account.sessionSeconds.size - size;
      }
    }
  }

  /** Those of the pools in the plan's order, and then that of the Nodes and requests that are no pool's. */
  #sharesOf({ plan, pools }: FleetPlan): Share[] {
    const shares = plan.pools.map(({ owned, queued, standIns, past }, i): Share => {
      const { pool: { triggers }, pollers } = pools[i]!;
      const asks = triggers.map(({ stereotype }) => stereotype);
      const account = this.pools.getOrInsertComputed(pollers[0]!.resource, () => new Account());
      return { account, nodes: owned, queued, asks, offers: past.seen?.stereotypes ?? asks, standIns };
    });
    const unclaimed = plan.waiting.filter(({ takers }) => takers.length === 0);
    if (unclaimed.length > 0) this.#unclaimed = unclaimed.map(({ request }) => request);
    return [...shares, {
      account: this.unowned,
      nodes: plan.unowned,
      queued: Math.max(0, shares.reduce((rest, { queued }) => rest - queued, plan.queued)),
      asks: this.#unclaimed,
      offers: plan.nodeKinds.filter(({ pools }) => pools.length === 0).map(({ stereotype }) => stereotype),
      standIns: [],
    }];
  }
}

/** Whether a request that one share has lost can be one that another has gained. */
function canMove(shares: Share[], from: number, to: number): boolean {
  const [giver, taker] = [shares[from]!, shares[to]!];
  if (giver.standIns.includes(to) || taker.standIns.includes(from)) return true;
  // A trigger allows downloads by default, but its requests seldom ask for them.
  return giver.asks.some((request) =>
    taker.offers.some((stereotype) => gridMatches(stereotype, { ...request, downloads: false }))
  );
}
