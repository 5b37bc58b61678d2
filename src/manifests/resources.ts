// ScaledJobs and ScaledObjects, with what the other objects tell of them.
import { printable } from "../base/text.ts";
import type { Resource } from "../diagnosis/cluster/facts.ts";
import { rejectingHubs } from "./hubs.ts";
import { at, choice, conditionOf, inSameNamespace, list, quoteOf, text } from "./objects.ts";
import { podOf, workloadOf } from "./pods.ts";
import { quotaOf } from "./quotas.ts";
import { hookOf, lacksDrain, nodeContainer } from "./templates.ts";

const KINDS = ["ScaledJob", "ScaledObject"] as const;
const CALCULATIONS = ["max", "min", "avg", "sum"] as const;
const ANNOTATION = "autoscaling.keda.sh/";
const GENERATION = "scaledjob.keda.sh/generation";

/** Gives a function that reads one of these objects, or gives undefined for one of another kind. */
export function resourceReader(
  objects: unknown[],
  now = latestTime(objects),
): (object: unknown) => Resource | undefined {
  const byKind = Map.groupBy(objects, (object) => text(object, "kind"));
  const byWorkload = Map.groupBy(byKind.get("Pod") ?? [], workloadOf);
  const jobsByWorkload = Map.groupBy(byKind.get("Job") ?? [], workloadOf);
  const hubs = rejectingHubs(objects);
  return (object) => {
    const kind = choice(KINDS, text(object, "kind"));
    if (!kind) return undefined;
    const nearby = (others: unknown[] = []): unknown[] => others.filter((it) => inSameNamespace(it, object));
    const spec = at(object, "spec");
    const scaling = at(spec, "scalingStrategy");
    const name = text(object, "metadata", "name") || kind;
    const workload = text(spec, "scaleTargetRef", "name") || name;
    const maker = kind === "ScaledJob" ? kind : text(spec, "scaleTargetRef", "kind") || "Deployment";
    const target = nearby(byKind.get(maker)).find((it) => text(it, "metadata", "name") === workload);
    const template = at(
      kind === "ScaledJob" ? at(spec, "jobTargetRef") : at(target, "spec"),
      "template",
      "spec",
    );
    const pods = nearby(byWorkload.get(`${maker}/${workload}`));
    const specs = [template, at(pods[0], "spec")].filter(Boolean);
    // Webhooks change pods, so only a Job can show that the template has been edited.
    const older = nearby(jobsByWorkload.get(`${maker}/${workload}`)).filter((job) => isOlder(job, object));
    const oldJobs = new Map(older.map((job) => [text(job, "metadata", "name"), job]));
    const failure = conditionOf(target, "ReplicaFailure");
    return {
      kind,
      namespace: text(object, "metadata", "namespace"),
      name,
      workload,
      strategy: text(scaling, "strategy").toLowerCase() || "default",
      minReplicaCount: count(text(spec, "idleReplicaCount") || text(spec, "minReplicaCount") || "0"),
      maxReplicaCount: count(text(spec, "maxReplicaCount") || "100"),
      pausedBy: pausedBy(at(object, "metadata", "annotations"), kind),
      hasPendingPodConditions: list(scaling, "pendingPodConditions").length > 0,
      multipleScalersCalculation: choice(CALCULATIONS, text(scaling, "multipleScalersCalculation")) ?? "max",
      hasCronTrigger: list(spec, "triggers").some((it) => text(it, "type").toLowerCase() === "cron"),
      risks: risksOf(object, kind, template),
      hasStartHook: !!hookOf(nodeContainer(template), "postStart"),
      lacksDrain: lacksDrain(template),
      fallback: kind === "ScaledObject" ? shrinkingFallback(at(spec, "fallback")) : undefined,
      refusal: text(failure, "status") === "True" ? printable(quoteOf(failure), 400) : "",
      rejectingHub: hubs.get(nearby([...hubs.keys()])[0]) ?? "",
      pods: pods.flatMap((pod) => podOf(pod, template, oldJobs, now) ?? []).sort((a, b) => b.age - a.age),
      quotas: nearby(byKind.get("ResourceQuota")).flatMap((quota) =>
        quotaOf(quota, specs, nearby(byKind.get("LimitRange")), kind === "ScaledJob")
      ),
    };
  };
}

/** KEDA stamps an active resource at each poll, so this is close to the time of a saved listing. */
function latestTime(objects: unknown[]): number {
  return objects.flatMap((object) => [
    text(object, "metadata", "creationTimestamp"),
    text(object, "status", "lastActiveTime"),
    ...list(object, "status", "conditions").map((condition) => text(condition, "lastTransitionTime")),
  ]).reduce((latest, time) => Math.max(latest, Date.parse(time) || 0), 0);
}

/** KEDA notes on each Job which generation of the ScaledJob it was made from. */
function isOlder(job: unknown, scaledJob: unknown): boolean {
  const [made, now] = [
    text(job, "metadata", "annotations", GENERATION),
    text(scaledJob, "metadata", "generation"),
  ];
  return made !== "" && Number(made) < Number(now);
}

function risksOf(object: unknown, kind: Resource["kind"], template: unknown): Resource["risks"] {
  // The older key wins if it is set.
  const key = text(object, "spec", "rolloutStrategy") ? "rolloutStrategy" : "rollout.strategy";
  const risks: Resource["risks"] = [];
  if (kind === "ScaledJob" && text(object, "spec", ...key.split(".")) !== "gradual") risks.push(key);
  // Helm makes a hook anew at each upgrade, and its Jobs go with the old one.
  if (text(object, "metadata", "annotations", "helm.sh/hook")) risks.push("helm");
  if (kind === "ScaledObject" && lacksDrain(template) !== false) risks.push("replicas");
  return risks;
}

function shrinkingFallback(fallback: unknown): Resource["fallback"] {
  const [failures, replicas] = ["failureThreshold", "replicas"].map((key) => count(text(fallback, key)));
  const keepsNodes = /^currentReplicas(?:IfHigher)?$/i.test(text(fallback, "behavior"));
  return fallback && !keepsNodes && failures !== undefined && replicas !== undefined
    ? { failures, replicas }
    : undefined;
}

function count(typed: string): number | undefined {
  const number = Number(typed);
  return Number.isSafeInteger(number) && number >= 0 ? number : undefined;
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
