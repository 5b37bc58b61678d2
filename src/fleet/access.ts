import type { ScalerError } from "../base/errors.ts";
import type { GridTarget } from "../grid/target.ts";
import type { GridFleet } from "./grid_fleet.ts";

/** One way to ask a Grid: a URL with one set of credentials. All triggers that ask in that way share it. */
export interface Access {
  readonly target: GridTarget;
  /** This changes when it turns out to lead to the Grid of another fleet. */
  fleet: GridFleet;
  /** The search for a known fleet that it belongs to, which is made once, before its first snapshot. */
  search?: Promise<void> | undefined;
  /** Why its last call failed, if it did. */
  failure: ScalerError | undefined;
}
