import type { Clock } from "../base/recent.ts";
import type { Census } from "../counting/census.ts";
import type { Events } from "../fleet/events.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Roster } from "../fleet/roster.ts";
import { type Label, SILENCE, type Trigger } from "../fleet/trigger.ts";
import { History } from "./history.ts";

export type NodeState = keyof Census["states"];
export const NODE_STATES: NodeState[] = ["busy", "idle", "draining", "down"];

/** What is kept of one pool's past. Triggers of one resource that describe the same pool share it. */
export interface Account {
  readonly history: History;
  /** Shared by all triggers with the same labels, because a counter that fell would be taken for a restart. */
  readonly nodeSeconds: Record<NodeState, number>;
  /** Its Nodes in the last plan that it was in. */
  last: { readonly at: number; readonly states: Census["states"] } | undefined;
}

/** Adds up each pool's past from the plans. An account goes when the roster forgets its triggers. */
export class Ledger {
  readonly #roster: Roster;
  readonly #now: Clock;
  readonly #accounts = new WeakMap<Trigger, Account>();
  /** Fleets whose Grid has failed since their last plan. */
  readonly #interrupted = new WeakSet<GridFleet>();

  constructor(events: Events, roster: Roster, now: Clock) {
    this.#roster = roster;
    this.#now = now;
    events.on("plan", ({ fleet }) => this.#enter(fleet));
    events.on("queryFailure", ({ target }) => {
      const fleet = roster.fleets(now()).find(({ key }) => key === target.fleetKey);
      if (fleet) this.#interrupted.add(fleet);
    });
  }

  /** Undefined until the trigger has been in a plan. */
  accountOf(trigger: Trigger): Account | undefined {
    return this.#accounts.get(trigger);
  }

  #enter(fleet: GridFleet): void {
    // A plan for part of a fleet gives Nodes to the wrong pools.
    if (fleet.refusal(this.#now())) return void this.#interrupted.add(fleet);
    const wasInterrupted = this.#interrupted.delete(fleet);
    const { pools, at } = fleet.latest!;
    for (const [trigger, { census: { states, inUse, unused }, demand }] of pools) {
      const account = this.#accounts.get(trigger) ?? this.#open(trigger, fleet);
      const { last, nodeSeconds, history } = account;
      // Nodes are taken to stay as they were until the next plan, but not across a failure or a silence.
      if (last && !wasInterrupted && at - last.at < SILENCE) {
        for (const state of NODE_STATES) nodeSeconds[state] += last.states[state] * (at - last.at) / 1000;
      }
      account.last = { at, states };
      history.add(at, { waiting: demand.claimed, inUse, nodes: inUse + unused });
    }
  }

  #open(trigger: Trigger, fleet: GridFleet): Account {
    const namesakes = this.#roster.entries(this.#now()).map(({ trigger }) => trigger)
      .filter((other) => sameLabel(other.label, trigger.label) && this.#accounts.has(other));
    const { description } = fleet.triggers.get(trigger) ?? {};
    const twin = namesakes.find((other) => fleet.triggers.get(other)?.description === description);
    const account = twin ? this.#accounts.get(twin)! : {
      history: new History(),
      nodeSeconds: this.#accounts.get(namesakes[0]!)?.nodeSeconds ??
        { busy: 0, idle: 0, draining: 0, down: 0 },
      last: undefined,
    };
    this.#accounts.set(trigger, account);
    return account;
  }
}

function sameLabel(a: Label, b: Label): boolean {
  return a.name === b.name && a.namespace === b.namespace && a.metricName === b.metricName;
}
