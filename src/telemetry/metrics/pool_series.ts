// The series of each trigger, written here line by line: prom-client would hold all 20,000 of 1,000 triggers at once,
// and takes seven times as long.
import type { Counts, Status, TriggerStatus } from "../status.ts";

export const PREFIX = "selenium_grid_scaler_";

// Labels are printable, and of such text JSON escapes just what Prometheus does.
export const quoted = JSON.stringify;

const HEALTH_STATES: Counts["health"][] = ["sound", "late", "mending"];

type Field = Exclude<keyof Counts, symbol | "lastHour">;
type Family = [name: string, field: Field, help: string];

/** Each trigger has these. Where triggers share labels, the highest value stands for them. */
const OF_TRIGGERS: Family[] = [
  ["metric", "metric", "The number for KEDA, from the Grid's latest response."],
  ["active", "active", "1 if the trigger is active."],
  ["keda_metric", "kedaMetric", "The number that counting: keda gives, or would give."],
  ["fleet_metric", "fleetMetric", "The number that counting: fleet gives, or would give."],
];
/** A pool has these once, except that where all its triggers have KEDA's number, each has its own. They add up. */
const PARTS: Family[] = [
  ["claimed_requests", "claimed", "Queued requests that the pool claims."],
  ["placed_requests", "placed", "Claimed requests that free slots will take."],
  ["new_nodes", "newNodes", "Nodes needed for the other claimed requests."],
  ["ongoing", "ongoing", "Nodes in use, or sessions with counting: keda."],
  ["spare_nodes", "spare", "Idle Nodes that the pool should have ready."],
];
/** A pool has these once. */
const OF_POOLS: Family[] = [
  ["nodes", "nodes", "The pool's Nodes on the Grid."],
  ["node_seconds_total", "nodeSeconds", "Time that the pool's Nodes have spent on the Grid."],
  ["waiting_seconds", "waitingSeconds", "For how long the pool has had requests that no free slot takes."],
  ["health", "health", "1 for the state that the pool is in, and 0 for the other two."],
  ["late_seconds", "lateSeconds", "For how long the pool has been late, or 0."],
  ["node_arrival_seconds", "arrivalSeconds", "From asking for a Node until it is on the Grid, lately."],
  [
    "stood_in_for",
    "standIns",
    "1 for each pool that takes this one's requests, or last did while it is not sound.",
  ],
];

/** Prometheus's text format, a line at a time. A trigger that fails or has stopped polling has no series. */
export function* poolSeries({ grids }: Status): Generator<string> {
  const byLabels = Map.groupBy(
    grids.flatMap(({ triggers }) => triggers).filter(({ metric }) => metric !== undefined),
    labelsOf,
  );
  for (const family of [...OF_TRIGGERS, ...PARTS, ...OF_POOLS]) {
    const [name, field, help] = family;
    const [isOwn, isPart] = [OF_TRIGGERS.includes(family), PARTS.includes(family)];
    yield heading(name, name.endsWith("_total") ? "counter" : "gauge", help);
    for (const [labels, sharing] of byLabels) {
      const values = new Map<string, number>();
      for (const trigger of sharing) {
        if (!isOwn && !trigger.primary && !(isPart && trigger.hasParts)) continue;
        for (const [more, value] of seriesOf(trigger[field])) {
          const other = values.get(more) ?? 0;
          values.set(more, isPart || field === "nodes" ? other + value : Math.max(other, value));
        }
      }
      for (const [more, value] of values) yield `${PREFIX}${name}{${labels}${more}} ${value}\n`;
    }
  }
}

export function heading(name: string, type: "counter" | "gauge" | "histogram", help: string): string {
  return `# HELP ${PREFIX}${name} ${help}\n# TYPE ${PREFIX}${name} ${type}\n`;
}

export function labelsOf({ namespace, resource, metricName }: TriggerStatus): string {
  return `namespace=${quoted(namespace)},name=${quoted(resource)},metric_name=${quoted(metricName)}`;
}

/** A field's values, each with the label that it adds. */
export function seriesOf(value: Counts[Field] | undefined): [string, number][] {
  if (Array.isArray(value)) return value.map((name) => [`,stand_in=${quoted(name)}`, 1]);
  if (typeof value === "string") {
    return HEALTH_STATES.map((state) => [`,state="${state}"`, Number(state === value)]);
  }
  if (typeof value !== "object") return value === undefined ? [] : [["", Number(value)]];
  return Object.entries(value).map(([state, count]) => [`,state="${state}"`, Math.floor(count)]);
}
