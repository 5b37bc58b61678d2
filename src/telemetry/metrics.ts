import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Demand } from "../counting/number.ts";
import { type Reason, ScalerError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Events } from "../fleet/events.ts";
import { type Clock, Recent } from "../base/recent.ts";

const PREFIX = "selenium_grid_scaler_";

const PARTS: [name: string, part: keyof Demand, help: string][] = [
  ["metric", "metric", "The number last given to KEDA."],
  ["active", "active", "1 if KEDA was last told that the trigger is active."],
  ["claimed_requests", "claimed", "Queued requests that the trigger claims."],
  ["placed_requests", "placed", "Claimed requests that free slots will take."],
  ["new_nodes", "newNodes", "Nodes needed for the other claimed requests."],
  ["ongoing", "ongoing", "Nodes in use, or sessions with counting: keda."],
];

/** Keeps Prometheus metrics of the server's events. Series of triggers and Grids go when those are forgotten. */
export function collectMetrics(
  events: Events,
  now: Clock,
): { contentType: string; render(): Promise<string> } {
  const registry = new Registry();
  const define = (name: string, help: string, ...labelNames: string[]) => ({
    name: PREFIX + name,
    help,
    labelNames,
    registers: [registry],
  });

  const parts = PARTS.map(([name, part, help]) => ({
    part,
    gauge: new Gauge(define(name, help, "namespace", "name", "metric_name")),
  }));
  const calls = new Counter(define("calls_total", "gRPC calls from KEDA.", "method", "status"));
  const unclaimed = new Gauge(
    define("unclaimed_requests", "Queued requests that no trigger claims.", "grid"),
  );
  const size = new Gauge(define("grid_response_bytes", "Size of the Grid's last whole response.", "grid"));
  const failures = new Counter(define("grid_failures_total", "Grid queries that failed.", "grid", "cause"));
  const duration = new Histogram({
    ...define("grid_query_duration_seconds", "Time to query the Grid and read its response.", "grid"),
    buckets: [0.01, 0.03, 0.1, 0.3, 1, 2, 3, 10],
  });

  const causes = new Set<Reason>();
  const grids = new Recent<true>(now, {
    capacity: LIMITS.rememberedGrids,
    forget(grid) {
      for (const metric of [size, duration]) metric.remove({ grid });
      for (const cause of causes) failures.remove({ grid, cause });
    },
  });

  events.on("call", (labels) => calls.inc(labels));
  events.on("query", ({ target: { name: grid }, seconds, bytes }) => {
    grids.set(grid, true);
    duration.observe({ grid }, seconds);
    size.set({ grid }, bytes);
  });
  events.on("queryFailure", ({ target: { name: grid }, error }) => {
    grids.set(grid, true);
    causes.add(error.reason);
    failures.inc({ grid, cause: error.reason });
  });

  return {
    contentType: registry.contentType,
    render() {
      grids.expire();
      for (const gauge of [unclaimed, ...parts.map(({ gauge }) => gauge)]) gauge.reset();
      for (const { trigger, fleet } of events.roster.entries(now())) {
        const { label: { namespace, name, metricName }, outcome } = trigger;
        // An old value would hide that KEDA is getting none.
        if (!fleet?.isPolling(trigger) || !outcome || outcome instanceof ScalerError) continue;
        for (const { part, gauge } of parts) {
          gauge.set({ namespace, name, metric_name: metricName }, Number(outcome[part]));
        }
        if (fleet.refusal(now())) continue;
        const total = fleet.latest!.plan.unclaimed.reduce((sum, { count }) => sum + count, 0);
        unclaimed.set({ grid: fleet.name }, total);
      }
      return registry.metrics();
    },
  };
}
