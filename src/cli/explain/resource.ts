import type { Resource } from "../../diagnosis/manifest.ts";
import { at, list, text } from "./objects.ts";

const KINDS = ["ScaledJob", "ScaledObject"] as const;
const CALCULATIONS = ["max", "min", "avg", "sum"] as const;
const ANNOTATION = "autoscaling.keda.sh/";

/** Undefined for an object of any other kind. */
export function resourceOf(object: unknown, id: string): Resource | undefined {
  const kind = choice(KINDS, text(object, "kind"));
  if (!kind) return undefined;
  const spec = at(object, "spec");
  const scaling = at(spec, "scalingStrategy");
  const name = text(object, "metadata", "name") || kind;
  // `rolloutStrategy` is the older name.
  const rollout = text(spec, "rollout", "strategy") || text(spec, "rolloutStrategy");
  return {
    id,
    kind,
    namespace: text(object, "metadata", "namespace"),
    name,
    workload: text(spec, "scaleTargetRef", "name") || name,
    strategy: text(scaling, "strategy").toLowerCase() || "default",
    minReplicaCount: replicas(text(spec, "minReplicaCount") || "0"),
    maxReplicaCount: replicas(text(spec, "maxReplicaCount") || "100"),
    pausedBy: pausedBy(at(object, "metadata", "annotations"), kind),
    hasPendingPodConditions: list(scaling, "pendingPodConditions").length > 0,
    multipleScalersCalculation: choice(CALCULATIONS, text(scaling, "multipleScalersCalculation")) ?? "max",
    hasCronTrigger: list(spec, "triggers").some((trigger) => text(trigger, "type").toLowerCase() === "cron"),
    losesJobsOnEdit: kind === "ScaledJob" && rollout !== "gradual",
  };
}

/** The one of the choices that was typed, in any case. */
export function choice<Choice extends string>(choices: readonly Choice[], typed: string): Choice | undefined {
  return choices.find((each) => each.toLowerCase() === typed.toLowerCase());
}

function replicas(typed: string): number | undefined {
  const count = Number(typed);
  return Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}

function pausedBy(annotations: unknown, kind: Resource["kind"]): string | undefined {
  const names = kind === "ScaledJob" ? ["paused"] : ["paused-replicas", "paused", "paused-scale-out"];
  return names.map((name) => ANNOTATION + name).find((annotation) => {
    const value = at(annotations, annotation);
    // KEDA pauses for every value but Go's spellings of false, and a pool may be paused at 0 replicas.
    return typeof value === "string" &&
      (annotation.endsWith("replicas") || !/^(?:0|f|F|false|False|FALSE)$/.test(value));
  });
}
