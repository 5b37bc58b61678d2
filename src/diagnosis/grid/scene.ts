// What a running scaler knows, and its diagnosis is made from. No manifest is part of it.
import type { Trigger } from "../../counting/match/trigger.ts";
import { type Offer, offerOf } from "../../counting/offer/offers.ts";
import { cutName } from "../../counting/own/pods.ts";
import type { Plan, PoolPlan } from "../../counting/plan.ts";
import type { Pool } from "../../counting/pool.ts";
import type { Numbers } from "../../counting/size/number.ts";

/** A trigger, under the printable name that its owner knows it by. */
export interface NamedTrigger {
  readonly name: string;
  readonly trigger: Trigger;
  /** What its pods are named after, where that is known not to be the pool. */
  readonly workload?: string | undefined;
  /** The idle Nodes that its pool had before it first asked for one. */
  readonly unasked?: number;
  /** When KEDA last polled it. */
  readonly lastPoll?: number;
}

/** One that has a part in the plan. */
export interface PlannedTrigger extends NamedTrigger, Numbers {
  readonly pool: Pool;
  /** Its pool's place in the fleet, and part of the plan. */
  readonly place: number;
  readonly plan: PoolPlan;
  readonly offer: Offer;
}

/** One that has stopped polling. */
export interface SilentTrigger extends NamedTrigger {
  readonly offer: Offer;
  /** Milliseconds since its last call. */
  readonly silence: number;
}

export interface Scene {
  readonly plan: Plan;
  readonly triggers: readonly PlannedTrigger[];
  /** For each of the plan's pools, in its order, the trigger that speaks for it: the one that needs the most. */
  readonly pools: readonly PlannedTrigger[];
  /** How many kinds of request a check explains. Each is compared with every pool. */
  readonly maxKinds: number;
  /** What only a running scaler knows: the plan's time, and the triggers that are silent or have bad metadata. */
  readonly watched?: {
    readonly at: number;
    readonly silent: SilentTrigger[];
    readonly badTriggers: string[];
  };
}

/** @param named For each of the plan's pools, its triggers in their order. */
export function plannedTriggers<Named extends NamedTrigger>(
  plan: Plan,
  pools: readonly Pool[],
  named: readonly (readonly Named[])[],
): { plan: Plan } & Record<"triggers" | "pools", (Named & PlannedTrigger)[]> {
  const byPool = plan.pools.map((poolPlan, place) =>
    named[place]!.map((each, i) => ({
      ...each,
      ...poolPlan.numbers[i]!,
      pool: pools[place]!,
      place,
      plan: poolPlan,
      offer: offerOf(each.trigger, poolPlan.past.seen),
    }))
  );
  const speakers = byPool.map((all) => all.reduce((a, b) => b.demand.newNodes > a.demand.newNodes ? b : a));
  return { plan, triggers: byPool.flat(), pools: speakers };
}

/** The name that its pods bear, as far as is known. */
export function workloadName({ pool, workload }: PlannedTrigger): string {
  return cutName(workload ?? pool.name);
}

/** Whether its offer is that of its own pods. A Node that its trigger merely describes may be a static one. */
export function offersOwnNodes(named: PlannedTrigger): boolean {
  return named.plan.past.seen?.workload === workloadName(named);
}
