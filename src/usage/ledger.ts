import type { Plan } from "../counting/plan.ts";
import type { Events } from "../fleet/events.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import { SILENCE } from "../fleet/poller.ts";
import { Account, NO_TAG } from "./account.ts";
import { canMove, type Share, sharesOf } from "./shares.ts";
import { EMPTY_QUEUE, estimateWaits, type Queue } from "./waits.ts";

/** Tags that all of a Grid's pools may have together. Each is a series of its own. */
const TAGS_OF_GRID = 3000;
/**
 * Milliseconds for which a request or a session is remembered without being seen. The Grid fails a request after this
 * long. A restarted Distributor lists its Nodes again well within it, and their sessions are then not new.
 */
const MEMORY = 300_000;

/**
 * Follows each Grid's plans, and gives the way to its ledger.
 *
 * @param hasTag Whether the sessions' time is added up by a usage tag.
 */
export function keepLedgers(events: Events, hasTag: boolean): (fleet: GridFleet) => Ledger | undefined {
  const ledgers = new WeakMap<GridFleet, Ledger>();
  const polled = new Set<GridFleet>();
  events.on("plan", ({ fleet, plan }) => {
    for (const other of polled) {
      if (other === fleet || !(other.isAbsorbed || other.state(plan.at).is === "silent")) continue;
      ledgers.get(other)!.forgetLastPlan();
      polled.delete(other);
    }
    polled.add(fleet);
    const ledger = ledgers.getOrInsertComputed(fleet, () => new Ledger(hasTag));
    for (const resource of ledger.pools.keys()) {
      if (!fleet.records.has(resource)) ledger.pools.delete(resource);
    }
    ledger.advance(plan);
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
  /** By the key of their share. */
  #queues = new Map<string, Queue>();
  #shares: readonly Share[] = [];
  #at = -Infinity;

  constructor(hasTag: boolean) {
    this.#hasTag = hasTag;
  }

  advance(fleetPlan: FleetPlan): void {
    const [{ plan, at }, shares] = [fleetPlan, sharesOf(fleetPlan, this.#shares)];
    plan.pools.forEach(({ queued, census: { states: { busy, idle } } }, i) => {
      const { history } = this.pools.getOrInsertComputed(shares[i]!.key, () => new Account());
      history.add(at, { waiting: queued, inUse: busy, nodes: busy + idle });
    });

    const time = at - this.#at;
    // After a long gap nobody knows when the sessions started, so they are only noted.
    if (time > MEMORY) {
      this.#queues.clear();
      this.#noteSessions(shares, at);
    }
    this.#addWaits(shares, time > MEMORY ? at : this.#at, at);
    this.#noteSessions(shares, at);
    // Nodes are taken to stay as they were until the next plan, but not across a failure or a silence.
    if (time < SILENCE && !fleetPlan.wasFailing) {
      for (const share of this.#shares) this.#accountOf(share).addNodeTime(share.nodes.states, time, at);
      if (this.#hasTag) this.#addSessionTime(shares, plan.tags, time, at);
    }
    [this.#shares, this.#at] = [shares, at];
  }

  /** For a Grid that has fallen silent. No Node time is added for a silence, and the shares take much memory. */
  forgetLastPlan(): void {
    this.#shares = [];
  }

  #accountOf({ key }: Share): Account {
    return this.pools.get(key) ?? this.unowned;
  }

  #addWaits(shares: Share[], last: number, at: number): void {
    const sightings = shares.map(({ key, nodes, queued }) => ({
      before: this.#queues.get(key) ?? EMPTY_QUEUE,
      queued: queued + nodes.starting,
      started: nodes.sessions.filter((id) => !this.#sessions.has(id)).length,
    }));
    const estimates = estimateWaits(sightings, last, at, (from, to) => canMove(shares, from, to));
    shares.forEach((share, i) => this.#accountOf(share).addWaits(estimates[i]!, at));
    this.#queues = new Map(shares.map(({ key }, i) => [key, estimates[i]!.queue]));
  }

  #noteSessions(shares: Share[], at: number): void {
    for (const { nodes } of shares) for (const id of nodes.sessions) this.#sessions.set(id, at);
    for (const [id, seen] of this.#sessions) if (at - seen > MEMORY) this.#sessions.delete(id);
  }

  #addSessionTime(shares: Share[], tags: Plan["tags"], time: number, at: number): void {
    let room = TAGS_OF_GRID;
    for (const account of [this.unowned, ...this.pools.values()]) {
      account.forgetOldTags(at);
      room -= account.sessionSeconds.size;
    }
    for (const share of shares) {
      const account = this.#accountOf(share);
      for (const id of share.nodes.sessions) {
        const { size } = account.sessionSeconds;
        account.addSessionTime(tags?.get(id) ?? NO_TAG, time, at, room > 0);
        room -= account.sessionSeconds.size - size;
      }
    }
  }
}
