// The data of /status.json, from which the page and the metrics are made too. docs/monitoring.md describes each field.
import config from "../../deno.json" with { type: "json" };
import { ScalerError } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import type { Trigger } from "../counting/match/trigger.ts";
import { arrivalTime } from "../counting/offer/deliveries.ts";
import type { Demand } from "../counting/size/number.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { describeOffer } from "../diagnosis/wording.ts";
import type { Events } from "../fleet/events.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Poller } from "../fleet/poller.ts";
import type { NodeState, PoolRecord } from "../fleet/pool_record.ts";
import type { Roster } from "../fleet/roster.ts";
import type { Verdict } from "./fleet_watch.ts";
import { nameOf } from "./notes.ts";
import type { Watch } from "./watch.ts";

/** Where the status comes from. Reading it never queries a Grid. */
export interface Sources {
  readonly events: Events;
  readonly roster: Roster;
  readonly watch: Watch;
  readonly now: Clock;
}

/** All text is printable and holds no secret. Times are in ISO 8601. */
export interface Status {
  readonly version: string;
  readonly time: string;
  readonly uptimeSeconds: number;
  readonly grids: GridStatus[];
  /** Triggers whose metadata cannot be read, and which therefore have no Grid; and the findings about those. */
  readonly badTriggers: TriggerStatus[];
  readonly findings: Finding[];
}

/** The counts are absent while the Grid fails, and when nothing polls it; `unclaimed` during the warm-up too. */
export interface GridStatus extends Verdict {
  readonly grid: string;
  readonly warmingUp: boolean;
  readonly nodes?: number;
  readonly queued?: number;
  readonly unclaimed?: number;
  readonly error?: string;
  readonly triggers: TriggerStatus[];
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
  readonly error: string | undefined;
  /** As lists, the histories of 1,000 triggers would take megabytes, so each is made when it is written. */
  readonly history: { toJSON(): ReturnType<PoolRecord["history"]["read"]> } | undefined;
}

/** A trigger and its pool in their Grid's latest plan. */
export interface Counts extends Demand {
  readonly counting: Trigger["counting"];
  readonly kedaMetric: number;
  readonly fleetMetric: number;
  /** Of a pool's several triggers it is the one to count, so that no Node is added up twice. */
  readonly primary: boolean;
  readonly nodes: Record<NodeState, number>;
  readonly nodeSeconds: Record<NodeState, number>;
  readonly inUse: number;
  readonly idle: number;
  readonly offer: string;
  readonly waitingSeconds: number;
  readonly lateSeconds: number;
  readonly arrivalSeconds: number | undefined;
  readonly standIns: string[];
}

export function statusOf({ roster, watch, now: clock }: Sources): Status {
  const [now, date, findings] = [clock(), Date.now(), watch.ofBadTriggers()];

  function triggerStatus(
    poller: Poller,
    failure: unknown,
    record?: PoolRecord,
    plan?: FleetPlan,
  ): TriggerStatus {
    const { namespace, name, metricName } = poller.label;
    const polling = !poller.isSilent(now);
    return {
      name: nameOf(poller),
      namespace,
      resource: name,
      metricName,
      polling,
      lastPoll: new Date(date - (now - poller.lastHeard)).toISOString(),
      error: failure instanceof ScalerError ? failure.message : undefined,
      history: record && { toJSON: () => record.history.read(clock()) },
      ...polling && plan && record && countsOf(poller, plan, record, now),
    };
  }

  function gridStatus(fleet: GridFleet): GridStatus {
    const state = fleet.state(now);
    const [current, error] = [state.plan, state.is === "failing" ? state.error : undefined];
    const triggers = [...fleet.accesses].filter(([poller]) => !poller.isSuperseded).map((
      [poller, { failure }],
    ) => triggerStatus(poller, failure, fleet.records.get(poller.resource), failure ? undefined : current));
    return {
      grid: fleet.name,
      warmingUp: state.is === "warming-up",
      ...current && { nodes: current.plan.nodeIds.length, queued: current.plan.queued },
      ...state.is === "current" && { unclaimed: state.plan.plan.unclaimed },
      ...error && { error: error.message },
      triggers: triggers.sort(byName),
      ...watch.look(fleet, findings),
    };
  }

  const bad = roster.entries(now).filter(({ poller, access }) => !access && !poller.isSuperseded);
  return {
    version: config.version,
    time: new Date(date).toISOString(),
    uptimeSeconds: seconds(now - watch.startedAt),
    grids: roster.fleets(now).filter(({ triggers }) => triggers.keys().some((each) => !each.isSuperseded))
      .map(gridStatus),
    badTriggers: bad.map(({ poller }) => triggerStatus(poller, poller.reading)).sort(byName),
    findings,
  };
}

function countsOf(poller: Poller, latest: FleetPlan, record: PoolRecord, now: number): Counts | undefined {
  const part = latest.partOf(poller);
  if (!part) return undefined;
  const { pool, pollers, plan: { census, past, standIns }, numbers: { kedaMetric, fleetMetric } } = part;
  const [trigger, arrival] = [pool.triggers[pollers.indexOf(poller)]!, arrivalTime(past.deliveries)];
  return {
    ...latest.demandOf(poller, now),
    counting: trigger.counting,
    kedaMetric,
    fleetMetric,
    primary: latest.isPrimary(poller, now),
    nodes: census.states,
    nodeSeconds: record.nodeSeconds,
    inUse: census.inUse,
    idle: census.ready,
    offer: describeOffer(trigger, past.seen),
    waitingSeconds: seconds(latest.at - (past.waitingSince ?? latest.at)),
    lateSeconds: past.health.state === "late" ? seconds(latest.at - past.health.since) : 0,
    arrivalSeconds: arrival && seconds(arrival),
    standIns: standIns.map((place) => nameOf(latest.pools[place]!.pollers[0]!)),
  };
}

function seconds(milliseconds: number): number {
  return Math.round(milliseconds / 1000);
}

function byName(a: TriggerStatus, b: TriggerStatus): number {
  return Number(a.name > b.name) - Number(a.name < b.name) || Number(!!b.primary) - Number(!!a.primary);
}
