// Limits that keep a pool from making the pods that it needs. A ResourceQuota refuses a pod outright, so nothing but
// its own figures shows that it is in the way.
import { MIB } from "../../base/limits.ts";
import { type Edit, editing } from "../edits.ts";
import type { Fault, Symptom } from "../symptom.ts";
import type { Load, Quota, Resource } from "./facts.ts";

export function quotaFaults(load: Load, resource: Resource, loads: readonly Load[]): Symptom[] {
  const { nodes, newNodes } = load;
  const { pods, quotas, maxReplicaCount = Infinity } = resource;
  const present =
    pods.filter((it) => !it.hasEnded && it.state !== "lingering" && it.state !== "leaving").length;
  const missing = Math.min(nodes + newNodes, maxReplicaCount) - Math.max(nodes, present);
  return quotas.flatMap((quota) => {
    const [count, standing] = [
      load.claimed - load.placed,
      quota.isDoubtful || missing <= 0 ? "unsure" : "fault",
    ] as const;
    const cause = causeIn(quota, missing, loads.filter((other) => other !== load));
    return cause ? { type: "quota", triggers: [load.name], count, standing, ...cause } : [];
  });
}

function causeIn(quota: Quota, missing: number, others: Load[]): Omit<Fault, "type"> | undefined {
  const { name, namespace, limits, unstated: keys } = quota;
  if (keys.length > 0) {
    return { evidence: { is: "unstated", name, keys }, remedies: [{ is: "state-resources" }] };
  }
  const full = limits.filter(({ used, perPod, hard }) => used + perPod > hard).map(({ quote }) => quote);
  if (full.length === 0 || missing <= 0) return undefined;
  const spares = others.filter(({ trigger, idle, manifest }) =>
    trigger.spareNodes && idle > 0 &&
    manifest.resource?.quotas.some((it) => it.name === name && it.namespace === namespace)
  ).map(({ name }) => name);
  const raise = { is: "raise-quota", namespace, name, hard: raised(limits, missing) } as const;
  const evidence = { is: "full-quota", name, missing, full } as const;
  return { evidence, remedies: spares.length > 0 ? [{ is: "lower-spares", pools: spares }, raise] : [raise] };
}

/** Raises every limit that so many more pods would pass, or the next one would stop them. */
function raised(limits: Quota["limits"], pods: number): Record<string, string> {
  return Object.fromEntries(limits.flatMap(({ key, used, perPod, hard }) => {
    const needed = used + perPod * pods;
    const amount = /memory|storage/.test(key) ? `${Math.ceil(needed / MIB)}Mi` : `${Math.ceil(needed)}`;
    return needed > hard ? [[key, amount]] : [];
  }));
}

/** Jobs that are still starting are among the new Nodes, so they need not be seen for this to hold. */
export function atMaximum(load: Load, resource: Resource): Symptom[] {
  const { name, trigger: { spareNodes, maxNodes }, claimed, placed, newNodes: needed, spare, nodes } = load;
  const { maxReplicaCount: most = Infinity, minReplicaCount: least = 0, kind, pausedBy } = resource;
  if (pausedBy || claimed === placed || needed === 0 || nodes + needed <= most) return [];
  // Spares and a ScaledJob's minimum come on top, and a pool with spares has about as many pods starting or ending.
  const value = (nodes + needed) * (spareNodes ? 2 : 1) + spare + (kind === "ScaledJob" ? least : 0);
  const edits: Edit[] = [{ in: "spec", key: "maxReplicaCount", value }];
  if (maxNodes === most) edits.push({ in: "metadata", key: "maxNodes", value: String(value) });
  const evidence = { is: "at-maximum", nodes, needed, most } as const;
  return [{
    type: "at-maximum",
    triggers: [name],
    count: claimed - placed,
    evidence,
    remedies: [editing(...edits)],
  }];
}
