// Lays the manifests and pods beside what a Grid or a running scaler shows. Only `explain` is given them.
import { COUNT_AS_FLEET } from "../edits.ts";
import { badTrigger } from "../grid/failures.ts";
import { type Fault, merged, type Symptom } from "../symptom.ts";
import { mindingThresholds } from "../thresholds.ts";
import type { Remedy } from "../words/remedies.ts";
import { isCountable, type Load, type WrittenTrigger } from "./facts.ts";
import { keyFaults } from "./keys.ts";
import { atMaximum, quotaFaults } from "./limits.ts";
import { podFaults } from "./pods.ts";
import { resourceFaults } from "./resources.ts";
import { combinationFault, strategyFault } from "./strategy.ts";

/** The faults that the manifests show by themselves. */
export function manifestFaults(triggers: WrittenTrigger[]): Symptom[] {
  const byResource = Map.groupBy(triggers.filter(isCountable), ({ manifest }) => manifest.resource);
  const found = triggers.flatMap((written): Symptom[] => {
    const { name, trigger, manifest, manifest: { problem, resource } } = written;
    // A bad trigger has that one fault until it is mended. Of one with unknown values, only the keys can be checked.
    if (problem) return [badTrigger(name, problem)];
    const faults: (Fault | undefined)[] = [...keyFaults(manifest)];
    if (resource && isCountable(written)) {
      const siblings = byResource.get(resource)!.map(({ trigger }) => trigger);
      faults.push(
        ...resourceFaults(written, resource),
        strategyFault(trigger, resource),
        combinationFault(siblings, resource),
      );
    }
    return faults.flatMap((fault) => fault ? { ...fault, triggers: [name] } : []);
  });
  return mindingThresholds(merged(found), triggers);
}

/** Whether it surely keeps its pool from getting Nodes. Those that count requests or Nodes do, but for an eviction. */
export function withholdsNodes({ type, count, standing }: Symptom): boolean {
  return type === "pods-refused" || (count !== undefined && type !== "evicted" && standing !== "unsure");
}

/** Why pools do not get the Nodes that they ask for. @param onGrid The pods' names of the Grid's Nodes. */
export function loadFaults(loads: Load[], onGrid: ReadonlySet<string>): Symptom[] {
  return loads.flatMap((load) => {
    const { resource } = load.manifest;
    if (!resource) return [];
    const found = [...podFaults(load, resource, onGrid), ...quotaFaults(load, resource, loads)];
    // A higher maximum is no cure while something else keeps the pool under the present one.
    const isStuck = found.some(withholdsNodes) &&
      load.nodes < (resource.maxReplicaCount ?? 0);
    return isStuck ? found : [...found, ...atMaximum(load, resource)];
  });
}

/** KEDA's built-in scaler reads neither `counting` nor `includeOngoingSessions`, so to set one is to migrate. */
export function forBuiltIn(symptom: Symptom): Symptom {
  const needsUs = (remedy: Remedy): boolean =>
    remedy.is === "recommended-job" ||
    (remedy.is === "edit" &&
      remedy.edits.some(({ key }) => key === "counting" || key === "includeOngoingSessions"));
  if (!symptom.remedies.some(needsUs)) return symptom;
  const rest = symptom.remedies.flatMap((remedy): Remedy | [] => {
    if (remedy.is !== "edit") return remedy;
    const edits = remedy.edits.filter((edit) => edit !== COUNT_AS_FLEET);
    return edits.length > 0 ? { ...remedy, edits } : [];
  });
  return { ...symptom, remedies: [{ is: "migrate" }, ...rest] };
}
