import { ScalerError } from "../base/errors.ts";
import type { Fleet, Plan, PoolPlan } from "../counting/plan.ts";
import { keysOf, type Pool } from "../counting/pool.ts";
import { SILENCE, type Trigger } from "./trigger.ts";

/** A plan, with each trigger's part of it. */
export interface FleetPlan {
  readonly plan: Plan;
  readonly pools: ReadonlyMap<Trigger, PoolPlan>;
  /** When its snapshot arrived. */
  readonly at: number;
  readonly warmingUp: boolean;
  /** The fleet's {@link GridFleet.version} when the plan was made. */
  readonly version: number;
}

export interface Needs {
  /** The further keys of requests that the triggers read. */
  readonly keys: ReadonlySet<string>;
  /** `auto` measures the pace of tests by their sessions' ids. */
  readonly sessions: boolean;
}

/** The triggers that poll one Grid with the same credentials, and what is remembered of that Grid. */
export class GridFleet {
  readonly key: string;
  /** The Grid's URL, without credentials or query. */
  readonly name: string;
  /** All its triggers, the silent ones too. */
  readonly triggers = new Map<Trigger, Pool>();
  /** The last snapshot had a Node with several stereotypes. */
  mixed = false;
  latest: FleetPlan | undefined;
  readonly #polling = new Set<Trigger>();
  readonly #warmAt: number;
  #changes = 0;
  #needs: Needs | undefined;
  #refusal: { error: ScalerError; until: number } | undefined;

  /** @param warmAt When all its triggers can be expected to have polled. */
  constructor(key: string, name: string, warmAt: number) {
    this.key = key;
    this.name = name;
    this.#warmAt = warmAt;
  }

  /** Grows whenever the same snapshot would get another plan. */
  version(now: number): number {
    return this.#changes + Number(now >= this.#warmAt);
  }

  isPolling(trigger: Trigger): boolean {
    return this.#polling.has(trigger);
  }

  setPolling(trigger: Trigger, polling: boolean): void {
    if (polling === this.#polling.has(trigger)) return;
    if (polling) this.#polling.add(trigger);
    else this.#polling.delete(trigger);
    this.changed();
  }

  changed(): void {
    this.#changes++;
    this.#needs = undefined;
  }

  /** Lets go of all that plans have taught it. */
  forget(): void {
    this.latest = undefined;
    for (const trigger of this.triggers.keys()) trigger.memory = {};
  }

  /** One of its triggers was refused for a limit. Without it the others' numbers would be wrong, so they fail too. */
  refuse(error: ScalerError, now: number): void {
    this.#refusal = { error, until: now + SILENCE };
  }

  refusal(now: number): ScalerError | undefined {
    return this.#refusal && now < this.#refusal.until ? this.#refusal.error : undefined;
  }

  /** What a snapshot must hold for the triggers that are polling. */
  get needs(): Needs {
    const pools = (): Pool[] => [...this.#polling].map((trigger) => this.triggers.get(trigger)!);
    return this.#needs ??= {
      keys: new Set(pools().flatMap(keysOf)),
      sessions: pools().some(({ spareNodes }) => spareNodes === "auto"),
    };
  }

  /** The further keys to keep of requests: those of all its triggers, and of the stereotypes that they remember. */
  keys(): Set<string> {
    const keys = new Set<string>();
    for (const [{ memory }, pool] of this.triggers) {
      for (const key of keysOf(pool)) keys.add(key);
      for (const { further } of memory.nodes?.offer?.stereotypes ?? []) {
        for (const key of further.keys()) keys.add(key);
      }
    }
    return keys;
  }

  /**
   * Has a plan made for the triggers that are polling, and remembers what it says.
   *
   * @param at When the snapshot arrived.
   */
  async plan(
    at: number,
    now: number,
    make: (fleet: Fleet, now: number) => Plan | Promise<Plan>,
  ): Promise<FleetPlan> {
    const [triggers, version, warmingUp] = [[...this.#polling], this.version(now), now < this.#warmAt];
    const members = triggers.map((trigger) => ({
      pool: this.triggers.get(trigger)!,
      isNew: trigger.polls < 2,
      memory: trigger.memory,
    }));
    const plan = await make({ members, warmingUp, nodeIds: this.latest?.plan.nodeIds }, at);
    const pools = new Map(triggers.map((trigger, i) => [trigger, plan.pools[i]!]));
    const made = { plan, pools, at, warmingUp, version };
    // Triggers that differ in unsafeSsl have snapshots of their own, which may overtake each other.
    if (this.latest && at < this.latest.at) return made;
    for (const [trigger, { memory }] of pools) trigger.memory = memory;
    return this.latest = made;
  }
}
