// Turns what a pool needs into the metric that makes KEDA start it.
import type { Trigger } from "../match/trigger.ts";
import { mayBeReplicas } from "../own/census.ts";
import { type Need, pastTolerance } from "./needs.ts";

/** A trigger's metric, and what it is made of. */
export interface Demand {
  /** Queued requests that are the pool's. */
  readonly claimed: number;
  /** Those of them that free slots will take. */
  readonly placed: number;
  /** Nodes to start for the rest, or one trial Node. */
  readonly newNodes: number;
  /** Nodes in use; or with KEDA's number, sessions. */
  readonly ongoing: number;
  /** Idle Nodes that the pool should have ready, whether it has them yet or not. */
  readonly spare: number;
  readonly metric: number;
  readonly active: boolean;
}

/** What a trigger reads while another of its pool carries their number. */
export const NO_DEMAND = {
  claimed: 0,
  placed: 0,
  newNodes: 0,
  ongoing: 0,
  spare: 0,
  metric: 0,
  active: false,
};

/** What a trigger is told, and what each way of counting would tell it. */
export interface Numbers {
  readonly demand: Demand;
  readonly kedaMetric: number;
  readonly fleetMetric: number;
}

/** @param fleetNeed What the pool would need if no trigger had `counting: keda`. */
export function numbersOf(
  need: Need,
  fleetNeed: Need,
  isFirstWarmUp: boolean,
  byKeda: (trigger: Trigger) => Demand,
): Numbers[] {
  const { portion: { member: { pool: { triggers } }, placed, waiting, shared }, census, newNodes, spare } =
    need;
  const kedas = triggers.map(byKeda);
  const kedaMost = Math.max(...kedas.map(({ metric }) => metric));
  // After a start, Nodes that are the pool's only by a guess may be those of a pool that has not polled yet. The pool
  // is then inactive, which starts no Jobs for them, while its metric still keeps an HPA from removing them.
  const isInDoubt = isFirstWarmUp && census.inUse > 0 && need.portion.member.holding.named.length === 0 &&
    kedas.every(({ ongoing }) => ongoing === 0);
  return triggers.map((trigger, i) => {
    const metric = metricOf(trigger, need);
    // The lowest threshold of the pool's triggers counts. One with the same description is taken to be this trigger
    // before an edit, and is left out.
    const threshold = triggers.filter((other) =>
      other === trigger || other.description !== trigger.description
    )
      .reduce((lowest, { activationThreshold }) => Math.min(lowest, activationThreshold), Infinity);
    const active = !(isInDoubt && trigger.includeOngoingSessions) &&
      isActive(trigger, need, threshold, kedaMost);
    const ours = {
      claimed: placed + waiting - shared,
      placed,
      newNodes,
      ongoing: census.inUse,
      spare,
      metric,
      active,
    };
    return trigger.counting === "keda"
      ? { demand: kedas[i]!, kedaMetric: kedas[i]!.metric, fleetMetric: metricOf(trigger, fleetNeed) }
      : { demand: ours, kedaMetric: kedas[i]!.metric, fleetMetric: metric };
  });
}

function metricOf(trigger: Trigger, { portion, census, newNodes, toStart, spare }: Need): number {
  const { inUse, ready, kind } = census;
  if (!trigger.includeOngoingSessions) return toStart;
  if (toStart > 0) {
    // Idle Nodes that are the pool's only by a guess may be another's, and each trial would then add as many again.
    const isOnlyTrial = newNodes > 0 && portion.waiting === 0;
    const present = isOnlyTrial && portion.member.holding.named.length === 0 ? inUse : census.present;
    return present + Math.max(toStart, mayBeReplicas(census) ? pastTolerance(present) : 0);
  }
  // The strategy may be `accurate`, which would make Jobs for the running ones without end. No metric can remove a
  // Job, so 0 is safe in every strategy.
  return !trigger.mindsStrategy && kind === "job" && ready >= inUse ? 0 : inUse + spare;
}

/** @param kedaMetric A reserve pool's threshold is meant for KEDA's number, which counts its twin's work too. */
function isActive(trigger: Trigger, need: Need, threshold: number, kedaMetric: number): boolean {
  const { census: { inUse }, urgent, toStart, newNodes } = need;
  // KEDA makes no Job for an inactive trigger, not even a spare one.
  const work = urgent + (trigger.includeOngoingSessions || toStart > newNodes ? inUse : 0);
  return work > threshold || (work > 0 && kedaMetric > threshold);
}
