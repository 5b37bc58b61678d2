import { ScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";
import { type Clock, Recent } from "../base/recent.ts";
import { hash } from "../counting/match/values.ts";
import type { Health } from "../counting/offer/health.ts";
import type { Events } from "../fleet/events.ts";
import type { Label } from "../fleet/poller.ts";
import type { PoolRecord } from "../fleet/pool_record.ts";
import { GridError } from "../grid/failures.ts";
import type { GridTarget } from "../grid/target.ts";
import { nameOf } from "./notes.ts";

const CAPACITY = 1000;

/** Logs what changes, not what repeats: 138 triggers poll every few seconds. */
export function logChanges(events: Events, now: Clock): void {
  const refusing = new Recent<true>(now, { capacity: CAPACITY });
  const failing = new Recent<string>(now, { capacity: CAPACITY });
  const skipping = new Recent<boolean>(now, { capacity: CAPACITY });

  // All triggers that are past one limit get the same message, and one line will do for them.
  function logRefusal(label: Label, error: ScalerError): void {
    if (!refusing.set(error.message, true)) logFailure(label, error);
  }
  events.on("refusal", ({ label, error }) => logRefusal(label, error));

  function logRecovery(target: GridTarget): void {
    if (failing.delete(gridKey(target))) log.info("Grid has recovered", { grid: target.name });
  }

  events.on("outcome", ({ poller: { label, outcome, reading }, previous }) => {
    if (outcome instanceof ScalerError) {
      if (outcome.reason === "limit" && isOwnFault(outcome)) return logRefusal(label, outcome);
      if (isOwnFault(outcome) && !(isOwnFault(previous) && previous.reason === outcome.reason)) {
        logFailure(label, outcome);
      }
      return;
    }
    // A trigger may get its number from the snapshot of another's credentials, and then no query of its own succeeds.
    if (previous instanceof GridError && !(reading instanceof ScalerError)) logRecovery(reading.target);
    if (isOwnFault(previous)) log.info("trigger has recovered", { ...label });
    const before = previous instanceof ScalerError ? undefined : previous?.metric;
    if (before === outcome!.metric) log.debug("metric unchanged", () => ({ ...label, ...outcome }));
    else log.info("metric changed", { ...label, previous: before, ...outcome });
  });

  events.on("edit", ({ predecessor, successor }) => {
    const corrected = predecessor.reading instanceof ScalerError &&
      !(successor.reading instanceof ScalerError);
    log.info(corrected ? "trigger has recovered" : "trigger was edited", { ...successor.label });
  });

  const states = new WeakMap<PoolRecord, Health["state"]>();
  events.on("plan", ({ fleet, plan: { plan, pools } }) => {
    plan.pools.forEach((pool, i) => {
      const { resource, label: { namespace, name } } = pools[i]!.pollers[0]!;
      const record = fleet.records.get(resource);
      const [previous = "sound", { state }] = [record && states.get(record), pool.past.health];
      if (state === previous || record?.plan !== pool) return;
      states.set(record, state);
      const standIns = pool.standIns.map((place) => nameOf(pools[place]!.pollers[0]!));
      const fields = { namespace, name, previous, nodes: pool.census.present, standIns };
      log[state === "late" ? "warn" : "info"](`pool is ${state}`, fields);
    });
  });

  events.on("query", ({ target, seconds, bytes, skipped }) => {
    const grid = target.name;
    log.debug("Grid queried", { grid, seconds, bytes });
    logRecovery(target);
    if (skipping.set(grid, skipped > 0) !== true && skipped > 0) {
      log.warn("queued requests cannot be read, and are not counted", { grid, skipped });
    }
  });

  events.on("queryFailure", ({ target, error }) => {
    if (failing.set(gridKey(target), error.reason) === error.reason) return;
    const message = error.reason === "internal" ? "the scaler is failing" : "Grid is failing";
    log.error(message, { grid: target.name, reason: error.reason, error: error.message });
  });
}

function logFailure(label: Label, { reason, message }: ScalerError): void {
  const isScalers = reason === "overload" || reason === "internal";
  log.warn(isScalers ? "the scaler is failing" : "trigger is failing", { ...label, reason, error: message });
}

/** A Grid's failure is logged once for the Grid, not for each of its triggers. */
function isOwnFault(outcome: unknown): outcome is ScalerError {
  return outcome instanceof ScalerError && !(outcome instanceof GridError);
}

/** A Grid may refuse one trigger's credentials and accept another's. */
function gridKey(target: GridTarget): string {
  return String(hash(target.key));
}
