import { asScalerError, ScalerError, within } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import type { Demand } from "../counting/number.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Events } from "./events.ts";
import type { GridFleet } from "./grid_fleet.ts";
import type { HeldSnapshot } from "./held_snapshot.ts";
import { MemoryBudget } from "./memory_budget.ts";
import type { Entry } from "./roster.ts";
import { outOfTime } from "./snapshot_query.ts";
import type { SharedSnapshots } from "./snapshots.ts";
import type { Trigger } from "./trigger.ts";

export interface PlannerOptions {
  readonly snapshots: SharedSnapshots;
  readonly events: Events;
  readonly now: Clock;
  /** Milliseconds for a whole call. KEDA sets none, and one hung call stops that resource from scaling. */
  readonly deadline: number;
}

/** Answers each trigger from its fleet's plan, which is made once for a snapshot, and again if the fleet changes. */
export class Planner {
  readonly #options: PlannerOptions;
  readonly #budget = new MemoryBudget();

  constructor(options: PlannerOptions) {
    this.#options = options;
  }

  /** @throws {ScalerError} */
  async demand({ trigger, fleet }: Entry): Promise<Demand> {
    const { reading } = trigger;
    trigger.calls++;
    const outcome = reading instanceof ScalerError
      ? reading
      : await this.#inTime(trigger, fleet!, reading.target).catch(asScalerError);
    trigger.calls--;
    const previous = trigger.outcome;
    trigger.outcome = outcome;
    this.#options.events.emit("outcome", { trigger, previous });
    if (outcome instanceof ScalerError) throw outcome;
    return outcome;
  }

  async #inTime(trigger: Trigger, fleet: GridFleet, target: GridTarget): Promise<Demand> {
    const { snapshots, deadline, now } = this.#options;
    const version = fleet.version(now());
    const late = Promise.withResolvers<never>();
    let held: HeldSnapshot;
    const isCurrent = (): boolean => held.plan !== undefined && held.plan.version >= version;
    const timer = setTimeout(() => late.reject(lateFailure(held, deadline)), deadline);
    try {
      // A snapshot may turn out to lack what the fleet needs, and then another is asked for.
      for (;;) {
        throwIfRefused(fleet, now());
        held = snapshots.acquire(target, fleet);
        try {
          await Promise.race([held.ready, late.promise]);
          while (!isCurrent() && snapshots.serves(held)) {
            throwIfRefused(fleet, now());
            await Promise.race([held.planning ??= this.#plan(held), late.promise]);
          }
          if (isCurrent()) return held.plan!.pools.get(trigger)!.demand;
        } finally {
          snapshots.release(held);
        }
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async #plan(held: HeldSnapshot): Promise<void> {
    const { events, now } = this.#options;
    const { id, fleet, worker, arrived, target } = held;
    try {
      held.plan = await fleet.plan(
        arrived!.at,
        now(),
        (fleet, now) => worker.call("plan", id, { fleet, now }),
      );
    } catch (error) {
      // No query has failed, so this is logged for the triggers and not for the Grid.
      throw within(`Grid ${target.name}`, error);
    } finally {
      held.planning = undefined;
    }
    if (held.plan !== fleet.latest) return;
    this.#budget.charge(fleet, held.plan.plan);
    events.emit("plan", { fleet });
  }
}

function throwIfRefused(fleet: GridFleet, now: number): void {
  const refusal = fleet.refusal(now);
  if (refusal) throw refusal;
}

/** Says at which step the time ran out. */
function lateFailure({ target, worker, started, arrived }: HeldSnapshot, deadline: number): ScalerError {
  const failure = arrived ? outOfTime(worker, "counted", deadline) : started
    ? new ScalerError(
      "timeout",
      `did not answer in what was left of ${deadline} ms after waiting for its turn`,
    )
    : new ScalerError(
      "limit",
      `got no turn within ${deadline} ms, for the limit on queries in flight; fix the Grids that hang`,
    );
  return within(`Grid ${target.name}`, failure);
}
