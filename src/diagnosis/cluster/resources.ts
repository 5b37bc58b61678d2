// Faults in the settings of a ScaledJob or ScaledObject, and of the objects beside it.
import { editing } from "../edits.ts";
import type { Fault } from "../symptom.ts";
import type { Resource, WrittenTrigger } from "./facts.ts";

export function* resourceFaults(written: WrittenTrigger, resource: Resource): Generator<Fault> {
  const { trigger: { maxNodes: stated }, manifest: { formula, metricType } } = written;
  const { pausedBy, rejectingHub: hub, refusal, lacksDrain, fallback, maxReplicaCount: most } = resource;
  const isJob = resource.kind === "ScaledJob";
  if (pausedBy) {
    const remedy = { is: "unpause" as const, edits: [{ in: "annotations", key: pausedBy } as const] };
    yield { type: "paused", evidence: { is: "paused", annotation: pausedBy }, remedies: [remedy] };
  }
  if (hub && resource.minReplicaCount === 0) {
    yield {
      type: "hub-rejects",
      evidence: { is: "hub-rejects", hub },
      remedies: [{ is: "accept-requests" }],
    };
  }
  if (refusal) {
    yield {
      type: "pods-refused",
      evidence: { is: "refused", quote: refusal },
      remedies: [{ is: "as-message" }],
    };
  }
  if (lacksDrain) {
    // KEDA stops a Deployment's pods as a matter of course, but a Job's pod is stopped only by an eviction.
    const evidence = { is: "no-drain", hasHook: lacksDrain === "grace" } as const;
    yield {
      type: "no-drain",
      evidence,
      remedies: [{ is: "add-drain", isJob }],
      standing: isJob ? "advice" : "fault",
    };
  }
  if (fallback && fallback.replicas < (most ?? Infinity)) {
    const edit = { in: "spec", key: "fallback.behavior", value: "currentReplicasIfHigher" } as const;
    yield { type: "static-fallback", evidence: { is: "fallback", ...fallback }, remedies: [editing(edit)] };
  }
  if (stated !== undefined && most !== undefined && stated !== most) {
    const remedies = [editing({ in: "metadata", key: "maxNodes", value: String(most) })];
    const effect = stated > most ? "blocks" : "wastes";
    yield { type: "max-nodes", effect, evidence: { is: "max-nodes", stated, most }, remedies };
  }
  if (formula) {
    yield {
      type: "combined-triggers",
      evidence: { is: "formula", formula },
      remedies: [{ is: "check-formula" }],
    };
  }
  if (metricType && (isJob || !/^AverageValue$/i.test(metricType))) {
    const multiplies = !isJob && /^Value$/i.test(metricType);
    yield {
      type: "metric-type",
      effect: multiplies ? "wastes" : "blocks",
      evidence: { is: "metric-type", metricType, multiplies },
      remedies: [editing({ in: "trigger", key: "metricType" })],
    };
  }
}
