import type { GridTarget } from "../grid/target.ts";
import type { FleetPlan, GridFleet } from "./grid_fleet.ts";
import type { WorkerClient } from "./worker_client.ts";

/** A snapshot in the Worker, from the time that its query waits for a turn until it is dropped. */
export interface HeldSnapshot {
  readonly id: number;
  readonly target: GridTarget;
  readonly fleet: GridFleet;
  readonly worker: WorkerClient;
  /** Takes its query out of the line for a turn. */
  readonly abandon: AbortController;
  /** Settles when the query has. */
  ready: Promise<void>;
  /** Undefined while the query waits for its turn. */
  started: { readonly withSessions: boolean; readonly pauses: number } | undefined;
  /** The further keys that were kept of its requests. Undefined until its response begins. */
  keys: ReadonlySet<string> | undefined;
  /** When it had been read: by `performance.now()` for its age, and by the scaler's clock for plans. */
  arrived: { readonly real: number; readonly at: number } | undefined;
  /** It lacks the sessions of a mixed Node. */
  unusable: boolean;
  bytes: number;
  /** Calls that are waiting for it. */
  users: number;
  plan: FleetPlan | undefined;
  planning: Promise<void> | undefined;
  expiry: ReturnType<typeof setTimeout> | undefined;
}

/** Whether it holds, or will hold, all that its fleet needs now, and is from after the last pause of the process. */
export function serves({ fleet, worker, started, keys, unusable }: HeldSnapshot, pauses: number): boolean {
  if (worker.stopped || unusable) return false;
  if (!started) return true;
  return started.pauses === pauses && (started.withSessions || !fleet.needs.sessions) &&
    (!keys || fleet.needs.keys.isSubsetOf(keys));
}
