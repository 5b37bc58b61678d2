// What the checks give: data, with no sentence in it. finding.ts puts it into words.
import { identityOf } from "../counting/match/capabilities.ts";
import { type Effect, FINDING_TYPES, type FindingType } from "./types.ts";
import type { ClusterEvidence } from "./words/cluster_evidence.ts";
import type { GridEvidence } from "./words/grid_evidence.ts";
import type { Remedy } from "./words/remedies.ts";
import type { About } from "./wording.ts";

/** Something that a check has seen. Much of it, such as a request that waits, is a fault only if it lasts. */
export interface Symptom {
  readonly type: FindingType;
  /** Only where it is not the type's usual one. */
  readonly effect?: Effect;
  readonly triggers: string[];
  /** How many requests or Nodes it affects. Without it, the triggers are counted. */
  readonly count?: number;
  /** Which requests, Nodes or pods those are, if not simply the pool's. */
  readonly about?: About;
  readonly pods?: string[];
  readonly evidence: GridEvidence | ClusterEvidence;
  readonly remedies: Remedy[];
  /** `unsure`: one snapshot cannot tell whether it is a fault. `advice`: it has done no harm that was seen. */
  readonly standing?: "fault" | "unsure" | "advice";
  /** Milliseconds for which a running scaler must see it before it says so. The default is {@link BLIP}. */
  readonly mustLast?: number;
  /** If it is about Nodes, their ids. It must then have lasted for one and the same Node. */
  readonly nodeIds?: readonly number[];
}

/** What a check knows of a fault before it names the trigger. */
export type Fault = Omit<Symptom, "triggers">;

export const MINUTE = 60_000;
/** Longer than KEDA's default polling interval, so every pool has had its say. */
export const BLIP = 45_000;
/** Longer than a pod takes on a new machine, and shorter than the five minutes after which a request fails. */
export const NODE_TIME = 3 * MINUTE;

const ORDER: string[] = Object.keys(FINDING_TYPES);

/** Stays the same from one plan to the next, while counts and times change. */
export function keyOf({ type, triggers, count, about, evidence, remedies }: Symptom): string {
  // Triggers with the very same fault share a key.
  if (count === undefined && evidence.is !== "silent") return JSON.stringify([type, evidence, remedies]);
  const kind = about && identityOf(about.kinds[0]!, (key) => about.keys.includes(key) ? "" : undefined);
  return `${type} ${evidence.is} ${type === "unused-slots" ? "" : triggers} ${kind}`;
}

/** Adds up those with one key. */
export function merged(symptoms: Symptom[]): Symptom[] {
  return Map.groupBy(symptoms, keyOf).values().map((alike) => {
    const { count, about } = alike[0]!;
    return {
      ...alike[0]!,
      triggers: [...new Set(alike.flatMap(({ triggers }) => triggers))],
      ...count !== undefined && { count: total(alike) },
      ...about && { about: { ...about, kinds: alike.flatMap(({ about }) => about!.kinds) } },
    };
  }).toArray();
}

/** In the order of their types, and then the largest first. */
export function sorted(symptoms: Symptom[]): Symptom[] {
  return symptoms.toSorted((a, b) =>
    ORDER.indexOf(a.type) - ORDER.indexOf(b.type) || countOf(b) - countOf(a)
  );
}

export function countOf({ count, triggers }: Pick<Symptom, "count" | "triggers">): number {
  return count ?? triggers.length;
}

export function total(counted: readonly { readonly count?: number }[]): number {
  return counted.reduce((sum, { count = 0 }) => sum + count, 0);
}
