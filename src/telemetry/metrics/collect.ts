import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Reason } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { droppedLines } from "../../base/log.ts";
import { Recent } from "../../base/recent.ts";
import { FINDING_TYPES } from "../../diagnosis/types.ts";
import { poolSeries, PREFIX } from "./pool_series.ts";
import { usageSeries } from "./usage_series.ts";
import type { Sources, Status } from "../status.ts";

/** Keeps Prometheus metrics of the server's events. A Grid's series go five minutes after its last query. */
export function collectMetrics(
  { events, now }: Sources,
): { contentType: string; render(status: Status): Promise<Iterable<string>> } {
  const registry = new Registry();
  const define = (name: string, help: string, ...labelNames: string[]) => ({
    name: PREFIX + name,
    help,
    labelNames,
    registers: [registry],
  });

  const calls = new Counter(define("calls_total", "gRPC calls from KEDA.", "method", "status"));
  const unclaimed = new Gauge(
    define("unclaimed_requests", "Queued requests that no trigger claims.", "grid"),
  );
  const findings = new Gauge(
    define("findings", "Findings, as the status page lists them.", "type", "effect"),
  );
  const dropped = new Counter(
    define("log_lines_dropped_total", "Log lines that standard error did not take."),
  );
  const size = new Gauge(define("grid_response_bytes", "Size of the Grid's last whole response.", "grid"));
  const failures = new Counter(define("grid_failures_total", "Grid queries that failed.", "grid", "cause"));
  const duration = new Histogram({
    ...define("grid_query_duration_seconds", "Time to query the Grid and read its response.", "grid"),
    buckets: [0.01, 0.03, 0.1, 0.3, 1, 2, 3, 10],
  });

  const causes = new Set<Reason>();
  const grids = new Recent<true>(now, {
    capacity: LIMITS.grids,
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
    async render(status) {
      grids.expire();
      for (const metric of [unclaimed, findings, dropped]) metric.reset();
      // Two Grids have one name if their URLs differ only in the query.
      for (const [grid, all] of Map.groupBy(status.grids, ({ grid }) => grid)) {
        const counts = all.flatMap(({ unclaimed }) => unclaimed ?? []);
        if (counts.length > 0) unclaimed.set({ grid }, Math.min(...counts));
      }
      for (const [type, { effect }] of Object.entries(FINDING_TYPES)) findings.set({ type, effect }, 0);
      for (const { type, effect } of [status, ...status.grids].flatMap(({ findings }) => findings)) {
        findings.inc({ type, effect });
      }
      dropped.inc(droppedLines());
      return [[await registry.metrics(), "\n"], poolSeries(status), usageSeries(status)].values().flatMap((
        lines,
      ) => lines);
    },
  };
}
