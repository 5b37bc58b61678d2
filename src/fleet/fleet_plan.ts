import type { Plan, PoolPlan } from "../counting/plan.ts";
import type { Pool } from "../counting/pool.ts";
import { demandFor, inCarryingOrder } from "../counting/size/carrier.ts";
import type { Demand, Numbers } from "../counting/size/number.ts";
import type { Poller } from "./poller.ts";

/** A pool, with the poller of each of its triggers. */
export interface PolledPool {
  readonly pool: Pool;
  readonly pollers: readonly Poller[];
}

/** One trigger's part of a plan. */
export interface Part extends PolledPool {
  readonly plan: PoolPlan;
  readonly numbers: Numbers;
}

/** A plan, and who it was made for. */
export class FleetPlan {
  plan: Plan;
  /** In the plan's order. */
  readonly pools: readonly PolledPool[];
  /** When its snapshot arrived. */
  readonly at: number;
  readonly warmingUp: boolean;
  /** The Grid has failed since the plan before. */
  readonly wasFailing: boolean;
  /** The fleet's version when the plan was made. */
  readonly version: number;
  readonly #places = new Map<Poller, number>();

  constructor(made: Pick<FleetPlan, "plan" | "pools" | "at" | "warmingUp" | "wasFailing" | "version">) {
    ({ plan: this.plan, pools: this.pools, at: this.at, version: this.version } = made);
    ({ warmingUp: this.warmingUp, wasFailing: this.wasFailing } = made);
    made.pools.forEach(({ pollers }, i) => pollers.forEach((poller) => this.#places.set(poller, i)));
  }

  /** Drops what the plan says of each kind of request and of Node, which is most of its size. The numbers stay. */
  dropKinds(): void {
    this.plan = { ...this.plan, placed: [], waiting: [], nodeKinds: [], tags: undefined };
  }

  /** Undefined for a trigger that was not polling. */
  partOf(poller: Poller): Part | undefined {
    const place = this.#places.get(poller);
    if (place === undefined) return undefined;
    const [polled, plan] = [this.pools[place]!, this.plan.pools[place]!];
    return { ...polled, plan, numbers: plan.numbers[polled.pollers.indexOf(poller)]! };
  }

  /** What a trigger is told. It leaves its pool's number only to a trigger that is evidently still being polled. */
  demandOf(poller: Poller, now: number): Demand {
    const { pool, pollers, plan } = this.partOf(poller)!;
    // A zero that turns out to be wrong costs Jobs only one poll, so they need not wait for a second.
    const carries = (other: number, comesFirst: boolean): boolean =>
      (comesFirst && poller.canRelyOn(pollers[other]!)) ||
      (plan.census.kind === "job" && poller.cameJustAfter(pollers[other]!, now));
    return demandFor(pool, plan, pollers.indexOf(poller), carries);
  }

  /** Whether this is the one trigger of its pool that stands for the pool in sums. It also carries the number. */
  isPrimary(poller: Poller, now: number): boolean {
    const { pool, pollers } = this.partOf(poller)!;
    return inCarryingOrder(pool).map((i) => pollers[i]!).find((each) => !each.isSilent(now)) === poller;
  }
}
