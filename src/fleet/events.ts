import { EventEmitter } from "node:events";
import type { ScalerError } from "../base/errors.ts";
import type { Demand } from "../counting/size/number.ts";
import type { GridTarget } from "../grid/target.ts";
import type { FleetPlan } from "./fleet_plan.ts";
import type { GridFleet } from "./grid_fleet.ts";
import type { Label, Poller } from "./poller.ts";

interface EventMap {
  /** One of KEDA's calls has been answered. */
  call: [{ method: string; status: string }];
  /** A trigger has a new `outcome`. */
  outcome: [{ poller: Poller; previous: Demand | ScalerError | undefined }];
  /** A trigger has turned out to be an edit of another. */
  edit: [{ predecessor: Poller; successor: Poller }];
  /** A trigger has failed that the roster has no room for. */
  refusal: [{ label: Label; error: ScalerError }];
  /** A fleet has a new `latest` plan, and its records have advanced. */
  plan: [{ fleet: GridFleet; plan: FleetPlan }];
  query: [{ target: GridTarget; seconds: number; bytes: number; skipped: number }];
  queryFailure: [{ target: GridTarget; error: ScalerError }];
}

/** What the server does, for the log and the metrics. Listeners run before the call is answered, so they are brief. */
export class Events extends EventEmitter<EventMap> {}
