// The data of /status.json, from which the status page is drawn. docs/monitoring.md describes each field.
import config from "../../deno.json" with { type: "json" };
import { ScalerError } from "../base/errors.ts";
import type { Census } from "../counting/census.ts";
import type { Demand } from "../counting/number.ts";
import type { PoolPlan } from "../counting/plan.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { unclaimedTotal } from "../diagnosis/unclaimed.ts";
import { describeOffer } from "../diagnosis/wording.ts";
import type { FleetPlan, GridFleet } from "../fleet/grid_fleet.ts";
import type { Trigger } from "../fleet/trigger.ts";
import type { Line } from "./history.ts";
import { arrivalSeconds, poolPlanOf, type Sources, standingOf, waitingSeconds } from "./standing.ts";

/** All text is printable and holds no secret. Times are in ISO 8601. */
export interface Status {
  readonly version: string;
  readonly time: string;
  readonly grids: GridStatus[];
  /** Triggers whose metadata cannot be read, and which therefore have no Grid. */
  readonly badTriggers: TriggerStatus[];
  /** The findings about those. */
  readonly findings: Finding[];
}

/** The counts are absent while the Grid fails, and when nothing polls it. */
export interface GridStatus {
  readonly grid: string;
  readonly warmingUp: boolean;
  readonly nodes?: number;
  readonly queued?: number;
  /** Absent during the warm-up too. */
  readonly unclaimed?: number;
  /** Why its last poll failed. */
  readonly error?: string;
  readonly triggers: TriggerStatus[];
  readonly findings: Finding[];
}

/** The counts are absent when the trigger fails, has stopped polling, or waits for its first answer. */
export interface TriggerStatus extends Partial<Counts> {
  /** `namespace/resource`. */
  readonly name: string;
  readonly namespace: string;
  readonly resource: string;
  readonly metricName: string;
  readonly polling: boolean;
  readonly lastPoll: string;
  /** Why its last call failed. */
  readonly error?: string;
  /** The highest count in each minute of the last hour, the present one last; null where nothing is known. */
  readonly history?: Record<Line, (number | null)[]> | undefined;
}

/** A pool in its Grid's latest plan. */
export interface Counts extends Demand {
  readonly kedaMetric: number;
  readonly nodes: Census["states"];
  /** Nodes with a session or a request placed on them, and `UP` Nodes with neither. */
  readonly inUse: number;
  readonly idle: number;
  readonly offer: string;
  readonly waitingSeconds: number;
  /** Absent until a Node that the pool asked for has come. */
  readonly arrivalSeconds: number | undefined;
}

export function statusOf({ roster, watch, ledger, now: clock }: Sources): Status {
  const [now, date] = [clock(), Date.now()];

  function triggerStatus(trigger: Trigger, fleet?: GridFleet): TriggerStatus {
    const { label: { namespace, name, metricName }, outcome } = trigger;
    const plan = poolPlanOf(trigger, fleet);
    const history = ledger.accountOf(trigger)?.history;
    return {
      name: `${namespace}/${name}`,
      namespace,
      resource: name,
      metricName,
      polling: !trigger.isSilent(now),
      lastPoll: new Date(date - (now - trigger.lastHeard)).toISOString(),
      ...plan && countsOf(plan, fleet!.latest!),
      ...outcome instanceof ScalerError && { error: outcome.message },
      // As lists, the histories of 1,000 triggers would take megabytes, so each is made when it is read.
      get history() {
        return history?.read(clock());
      },
    };
  }

  function gridStatus(fleet: GridFleet): GridStatus {
    const { current, error } = standingOf(fleet, now);
    return {
      grid: fleet.name,
      warmingUp: current?.warmingUp ?? false,
      ...current && { nodes: current.plan.nodes, queued: current.plan.queued },
      ...current && !current.warmingUp && { unclaimed: unclaimedTotal(current.plan) },
      ...error && { error: error.message },
      triggers: [...fleet.triggers.keys()].map((trigger) => triggerStatus(trigger, fleet)).sort(byName),
      findings: watch.findings(fleet),
    };
  }

  const bad = roster.entries(now).filter(({ fleet }) => !fleet);
  return {
    version: config.version,
    time: new Date(date).toISOString(),
    grids: roster.fleets(now).map(gridStatus),
    badTriggers: bad.map(({ trigger }) => triggerStatus(trigger)).sort(byName),
    findings: watch.strays(),
  };
}

/** The status as JSON, in pieces no larger than a trigger or a finding. */
export function statusJson(status: Status): Iterable<string> {
  return jsonPieces(status, 4);
}

/** Splits a value this many levels down. */
function* jsonPieces(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== "object" || value === null) return yield JSON.stringify(value);
  const isList = Array.isArray(value);
  yield isList ? "[" : "{";
  let comma = "";
  for (const [key, member] of Object.entries(value)) {
    if (member === undefined) continue;
    yield isList ? comma : `${comma}${JSON.stringify(key)}:`;
    yield* jsonPieces(member, depth - 1);
    comma = ",";
  }
  yield isList ? "]" : "}";
}

function countsOf(plan: PoolPlan, latest: FleetPlan): Counts {
  const { demand, kedaMetric, census, offer } = plan;
  return {
    ...demand,
    kedaMetric,
    nodes: census.states,
    inUse: census.inUse,
    idle: census.ready,
    offer: describeOffer(offer),
    waitingSeconds: waitingSeconds(plan, latest),
    arrivalSeconds: arrivalSeconds(plan),
  };
}

function byName(a: TriggerStatus, b: TriggerStatus): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
