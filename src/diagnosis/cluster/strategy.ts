// Faults in how KEDA turns a resource's numbers into Jobs or replicas.
import { printable } from "../../base/text.ts";
import { subtractsRunningJobs, type Trigger } from "../../counting/match/trigger.ts";
import { COUNT_AS_FLEET, type Edit, editing } from "../edits.ts";
import type { Fault } from "../symptom.ts";
import type { Resource } from "./facts.ts";

const type = "strategy";

/** Whether KEDA takes a Job whose Node has been and gone for one that is on its way. */
export function countsEndedJobs({ strategy, hasPendingPodConditions }: Resource): boolean {
  return subtractsRunningJobs(strategy) || hasPendingPodConditions;
}

/** The worst fault only, since the remedy for one changes what suits the others. */
export function strategyFault(trigger: Trigger, resource: Resource): Fault | undefined {
  const { kind, hasCronTrigger, hasStartHook, multipleScalersCalculation } = resource;
  const [strategy, isJob] = [printable(resource.strategy), kind === "ScaledJob"];
  const needsOngoing = subtractsRunningJobs(strategy);
  const ongoing = (value: boolean): Edit => ({
    in: "metadata",
    key: "includeOngoingSessions",
    value: `${value}`,
  });
  if (hasCronTrigger && !needsOngoing && multipleScalersCalculation !== "min") {
    const edits: Edit[] = [{ in: "spec", key: "scalingStrategy.strategy" }, ongoing(true)];
    // The default strategy takes every running Job off the number, and KEDA's rule may overlook their Nodes.
    if (trigger.counting === "keda") edits.push(COUNT_AS_FLEET);
    return { type, evidence: { is: "cron", strategy }, remedies: [editing(...edits)] };
  }
  if (strategy === "eager") return { type, evidence: { is: "eager" }, remedies: [{ is: "recommended-job" }] };
  if (trigger.includeOngoingSessions !== needsOngoing) {
    // A Job that has the recommended hook and trigger lacks only the strategy.
    const isHalfway = needsOngoing && isJob && hasStartHook && !hasCronTrigger;
    const remedies = [isHalfway ? { is: "recommended-job" } as const : editing(ongoing(needsOngoing))];
    return needsOngoing
      ? { type, effect: "blocks", evidence: { is: "omits-ongoing", isJob }, remedies }
      : { type, evidence: { is: "counts-ongoing", strategy }, remedies };
  }
  // A cron trigger needs the default strategy, so its owner cannot take the advice.
  if (!isJob || hasCronTrigger || (hasStartHook && !countsEndedJobs(resource))) return undefined;
  const [effect, is] = countsEndedJobs(resource)
    ? ["blocks", "counts-ended-jobs"] as const
    : ["wastes", "no-start-hook"] as const;
  return { type, effect, evidence: { is }, remedies: [{ is: "recommended-job" }], standing: "advice" };
}

/** One trigger carries a pool's number and the others read 0. With KEDA's number, each counts its own requests. */
export function combinationFault(siblings: Trigger[], resource: Resource): Fault | undefined {
  const { kind, multipleScalersCalculation: by } = resource;
  if (kind !== "ScaledJob" || siblings.length < 2) return undefined;
  const type = "combined-triggers";
  if (by === "sum") {
    // KEDA's calls do not tell like triggers apart, so each of them carries the number.
    if (new Set(siblings.map(({ description }) => description)).size === siblings.length) return undefined;
    return { type, effect: "wastes", evidence: { is: "summed-twins" }, remedies: [{ is: "keep-one" }] };
  }
  const apart = new Set(siblings.map(({ counting, description }) => counting === "keda" && description));
  if (by === "max" && apart.size === 1) return undefined;
  const edit = { in: "spec", key: "scalingStrategy.multipleScalersCalculation", value: "sum" } as const;
  return { type, evidence: { is: "combined", by }, remedies: [editing(edit)] };
}
