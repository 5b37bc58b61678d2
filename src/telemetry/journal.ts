import { digest } from "../counting/values.ts";
import { GridError } from "../grid/failures.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Events, Resource } from "./events.ts";
import { log } from "../base/log.ts";
import { type Clock, Recent } from "./recent.ts";

/** Logs what changes, not what repeats: 138 triggers poll every few seconds. */
export function logChanges(events: Events, now: Clock): void {
  const metrics = new Recent<number>(now);
  const rejected = new Recent<string>(now);
  const failing = new Recent<string>(now);
  const skipping = new Recent<boolean>(now);

  events.on("demand", ({ resource, demand }) => {
    if (rejected.delete(resource.id)) log.info("trigger has recovered", fields(resource));
    const previous = metrics.set(resource.id, demand.metric);
    if (previous === demand.metric) log.debug("metric unchanged", () => ({ ...fields(resource), ...demand }));
    else log.info("metric changed", { ...fields(resource), previous, ...demand });
  });

  events.on("pollFailure", ({ resource, error }) => {
    // That is logged once for the Grid, not for each of its triggers.
    if (error instanceof GridError) return;
    if (rejected.set(resource.id, error.reason) === error.reason) return;
    log.warn("trigger is failing", { ...fields(resource), reason: error.reason, error: error.message });
  });

  events.on("query", ({ target, seconds, bytes, skipped }) => {
    const grid = target.name;
    log.debug("Grid queried", { grid, seconds, bytes });
    if (failing.delete(gridKey(target))) log.info("Grid has recovered", { grid });
    if (skipping.set(grid, skipped > 0) !== true && skipped > 0) {
      log.warn("queued requests cannot be read, and are not counted", { grid, skipped });
    }
  });

  events.on("queryFailure", ({ target, error }) => {
    if (failing.set(gridKey(target), error.reason) === error.reason) return;
    log.error("Grid is failing", { grid: target.name, reason: error.reason, error: error.message });
  });
}

function fields({ namespace, name, metricName }: Resource): Record<string, string> {
  return { namespace, name, metricName };
}

/** A Grid may refuse one trigger's credentials and accept another's. */
function gridKey(target: GridTarget): string {
  return digest(target.key);
}
