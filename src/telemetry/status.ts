// The data of /status.json, from which the page and the metrics are made too. docs/monitoring.md describes each field.
import config from "../../deno.json" with { type: "json" };
import { ScalerError } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import { printable } from "../base/text.ts";
import type { Trigger } from "../counting/match/trigger.ts";
import { arrivalTime } from "../counting/offer/pace.ts";
import type { Health } from "../counting/offer/health.ts";
import type { Demand } from "../counting/size/number.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { describeOffer } from "../diagnosis/wording.ts";
import type { Events } from "../fleet/events.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Poller } from "../fleet/poller.ts";
import type { Roster } from "../fleet/roster.ts";
import { type Account, NODE_STATES, type NodeState } from "../usage/account.ts";
import type { History } from "../usage/history.ts";
import { type LastHour, lastHourOf } from "../usage/last_hour.ts";
import type { Ledger } from "../usage/ledger.ts";
import type { Verdict } from "./fleet_watch.ts";
import { nameOf } from "./notes.ts";
import type { Watch } from "./watch.ts";

/** The key of a pool's account. The metrics read its totals, and JSON leaves such a key out. */
export const ACCOUNT = Symbol("account");

/** For 1,000 triggers such values would take megabytes, so each is made only when it is written. */
interface Lazy<Value> {
  toJSON(): Value;
}

/** Where the status comes from. Reading it never queries a Grid. */
export interface Sources {
  readonly events: Events;
  readonly roster: Roster;
  readonly watch: Watch;
  readonly ledgerOf: (fleet: GridFleet) => Ledger | undefined;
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
  /** Of all its Nodes together. */
  readonly lastHour?: Lazy<LastHour>;
  /** The Nodes that are in no pool. */
  readonly unowned?: Usage;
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
  /** The keys of its `capabilities` that a request must have. Their values may be secrets. */
  readonly requires: string[];
  readonly history: Lazy<ReturnType<History["read"]>> | undefined;
}

/** Some Nodes, and what they have been used for. */
export interface Usage {
  readonly nodes: Record<NodeState, number>;
  readonly nodeSeconds: Record<NodeState, number>;
  readonly lastHour: Lazy<LastHour>;
  readonly [ACCOUNT]: Account;
}

/** A trigger and its pool in their Grid's latest plan. */
export interface Counts extends Demand, Usage {
  readonly counting: Trigger["counting"];
  readonly kedaMetric: number;
  readonly fleetMetric: number;
  /** Of a pool's several triggers it is the one to count, so that no Node is added up twice. */
  readonly primary: boolean;
  /** Its requests and Nodes count in sums. That is the primary, or each trigger of a pool that has only KEDA's numbers. */
  readonly hasParts: boolean;
  readonly inUse: number;
  readonly idle: number;
  readonly offer: string;
  readonly waitingSeconds: number;
  readonly health: Health["state"];
  readonly healthSince: string;
  /** When its newest Node came, if the scaler has seen one come. */
  readonly lastDelivery: string | undefined;
  readonly lateSeconds: number;
  readonly arrivalSeconds: number | undefined;
  readonly standIns: string[];
}

export function statusOf({ roster, watch, ledgerOf, now: clock }: Sources): Status {
  const [now, date, findings] = [clock(), Date.now(), watch.ofBadTriggers()];
  const timeOf = (time: number): string => new Date(date - (now - time)).toISOString();

  function usageOf(nodes: Usage["nodes"], account: Account): Usage {
    const nodeSeconds = NODE_STATES.map((state, i) => [state, account.nodeSeconds.totals[i]]);
    return {
      nodes,
      nodeSeconds: Object.fromEntries(nodeSeconds),
      lastHour: { toJSON: () => lastHourOf([account], clock()) },
      [ACCOUNT]: account,
    };
  }

  function countsOf(poller: Poller, latest: FleetPlan, account: Account): Counts | undefined {
    const part = latest.partOf(poller);
    if (!part) return undefined;
    const { pool, pollers, plan: { census, past, standIns }, numbers } = part;
    const { health, deliveries } = past;
    const [trigger, arrival] = [pool.triggers[pollers.indexOf(poller)]!, arrivalTime(deliveries.pace)];
    const [told, primary] = [latest.demandOf(poller, now), latest.isPrimary(poller, now)];
    return {
      // The primary shows its pool's requests even in a poll in which another trigger carries the number.
      ...primary ? { ...numbers.demand, metric: told.metric, active: told.active } : told,
      ...usageOf(census.states, account),
      counting: trigger.counting,
      kedaMetric: numbers.kedaMetric,
      fleetMetric: numbers.fleetMetric,
      primary,
      hasParts: primary || pool.triggers.every(({ counting }) => counting === "keda"),
      inUse: census.inUse,
      idle: census.ready,
      offer: describeOffer(trigger, past.seen),
      waitingSeconds: seconds(latest.at - (past.waitingSince ?? latest.at)),
      health: health.state,
      healthSince: timeOf(health.since),
      lastDelivery: deliveries.lastArrived > -Infinity ? timeOf(deliveries.lastArrived) : undefined,
      lateSeconds: health.state === "late" ? seconds(latest.at - health.since) : 0,
      arrivalSeconds: arrival && seconds(arrival),
      standIns: standIns.map((place) => nameOf(latest.pools[place]!.pollers[0]!)),
    };
  }

  function triggerStatus(
    poller: Poller,
    failure: unknown,
    account?: Account,
    plan?: FleetPlan,
  ): TriggerStatus {
    const { reading, label: { namespace, name, metricName } } = poller;
    const polling = !poller.isSilent(now);
    return {
      name: nameOf(poller),
      namespace,
      resource: name,
      metricName,
      polling,
      lastPoll: timeOf(poller.lastHeard),
      error: failure instanceof ScalerError ? failure.message : undefined,
      requires: reading instanceof ScalerError
        ? []
        : [...reading.trigger.required.keys()].map((key) => printable(key)),
      history: account && { toJSON: () => account.history.read(clock()) },
      ...polling && !failure && plan && account && countsOf(poller, plan, account),
    };
  }

  function gridStatus(fleet: GridFleet): GridStatus {
    const [state, ledger] = [fleet.state(now), ledgerOf(fleet)];
    const [current, error] = [state.plan, state.is === "failing" ? state.error : undefined];
    const triggers = [...fleet.accesses].filter(([poller]) => !poller.isSuperseded)
      .map(([poller, { failure }]) =>
        triggerStatus(poller, failure, ledger?.pools.get(poller.resource), current)
      );
    return {
      grid: fleet.name,
      warmingUp: state.is === "warming-up",
      ...current && { nodes: current.plan.nodeIds.length, queued: current.plan.queued },
      ...state.is === "current" && { unclaimed: state.plan.plan.unclaimed },
      ...current && ledger && {
        lastHour: { toJSON: () => lastHourOf([...ledger.pools.values(), ledger.unowned], clock()) },
        unowned: usageOf(current.plan.unowned.states, ledger.unowned),
      },
      ...error && { error: error.message },
      triggers: triggers.sort(byName),
      ...watch.verdictOn(fleet, findings),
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

function seconds(milliseconds: number): number {
  return Math.round(milliseconds / 1000);
}

function byName(a: TriggerStatus, b: TriggerStatus): number {
  return Number(a.name > b.name) - Number(a.name < b.name) || Number(!!b.primary) - Number(!!a.primary);
}
