// What is known of a fleet right now. The page and the metrics show no old number as if it were current.
import { ScalerError } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import { arrivalTime } from "../counting/arrivals.ts";
import type { PoolPlan } from "../counting/plan.ts";
import type { Events } from "../fleet/events.ts";
import type { FleetPlan, GridFleet } from "../fleet/grid_fleet.ts";
import type { Roster } from "../fleet/roster.ts";
import type { Trigger } from "../fleet/trigger.ts";
import type { Ledger } from "./ledger.ts";
import type { Watch } from "./watch.ts";

/** Where the page and the metrics get their data. Reading it never queries a Grid. */
export interface Sources {
  readonly events: Events;
  readonly roster: Roster;
  readonly watch: Watch;
  readonly ledger: Ledger;
  readonly now: Clock;
}

/** A fleet's current plan, or why its last poll failed; neither if nothing polls it. */
export function standingOf(fleet: GridFleet, now: number): { current?: FleetPlan; error?: ScalerError } {
  let last: Trigger | undefined;
  for (const trigger of fleet.triggers.keys()) {
    // A trigger that is waiting for its answer still shows the outcome of its call before.
    const isAnswered = trigger.outcome !== undefined && fleet.isPolling(trigger);
    if (isAnswered && trigger.lastHeard >= (last?.lastHeard ?? -Infinity)) last = trigger;
  }
  const error = fleet.refusal(now) ?? last?.outcome;
  if (error instanceof ScalerError) return { error };
  return last && fleet.latest ? { current: fleet.latest } : {};
}

/** The trigger's part of the latest plan, unless it has stopped polling or its last call failed. */
export function poolPlanOf(trigger: Trigger, fleet: GridFleet | undefined): PoolPlan | undefined {
  const isAnswered = trigger.outcome !== undefined && !(trigger.outcome instanceof ScalerError);
  return isAnswered && fleet?.isPolling(trigger) ? fleet.latest?.pools.get(trigger) : undefined;
}

/** For how long the pool had had requests that no free slot takes, when the Grid was last read. */
export function waitingSeconds({ memory: { waitingSince } }: PoolPlan, { at }: FleetPlan): number {
  return waitingSince === undefined ? 0 : Math.round((at - waitingSince) / 1000);
}

/** How long the pool's Nodes take to come, once one has. */
export function arrivalSeconds({ memory }: PoolPlan): number | undefined {
  const time = arrivalTime(memory.arrivals);
  return time === undefined ? undefined : Math.round(time / 1000);
}
