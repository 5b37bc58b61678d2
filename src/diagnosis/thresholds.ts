import type { Trigger } from "../counting/match/trigger.ts";
import { NO_THRESHOLD } from "./edits.ts";
import type { Symptom } from "./symptom.ts";

/** The keys that change which pool takes a request, or how many Nodes it needs. */
const RECOUNTING = ["counting", "nodeMaxSessions", "enableManagedDownloads"];

/**
 * After an edit of such a key, a request that gets a Node today may fall under the `activationThreshold` of any pool
 * of its browser. So the remedy also removes those thresholds.
 */
export function mindingThresholds(
  symptoms: Symptom[],
  all: readonly { name: string; trigger: Trigger }[],
): Symptom[] {
  const browsers = new Map(all.map(({ name, trigger }) => [name, trigger.browserName.toLowerCase()]));
  const holding = all.filter(({ trigger }) => trigger.activationThreshold > 0).map(({ name }) => name);
  return symptoms.map((symptom) => {
    const { triggers, remedies } = symptom;
    const recounts = remedies.some((it) =>
      it.is === "edit" && it.edits.some(({ key, value }) => value && RECOUNTING.includes(key))
    );
    const affected = new Set(recounts ? triggers.map((name) => browsers.get(name)) : []);
    const of = holding.filter((name) => affected.has(browsers.get(name)));
    if (of.length === 0) return symptom;
    return { ...symptom, remedies: [...remedies, { is: "no-thresholds", edits: [{ ...NO_THRESHOLD, of }] }] };
  });
}
