import type { Workload } from "./pods.ts";
import type { GridNode } from "../snapshot.ts";
import { byNode, type SlotGroup } from "./slot_groups.ts";

/** A pool's Nodes, counted. */
export interface Census {
  /** Each Node is in one of these. A Job's Node drains while it runs its session, and is then `busy`. */
  readonly states: Record<"busy" | "idle" | "draining" | "down", number>;
  /** Nodes of any status that have a session, or a request placed on them. */
  readonly inUse: number;
  /** `UP` Nodes that are not in use. */
  readonly ready: number;
  /** All that hold a Job or a replica: those in use, those that are ready, and the empty draining ones. */
  readonly present: number;
  /** Slots that stay free on the `UP` Nodes that are in use. */
  readonly freeSlots: number;
  /** What its pods' names show them to be. It is `job` only if that is sure of all. */
  readonly kind: Workload["kind"] | undefined;
}

export function censusOf(groups: readonly SlotGroup[]): Census {
  const states = { busy: 0, idle: 0, draining: 0, down: 0 };
  let [inUse, ready, present, freeSlots] = [0, 0, 0, 0];
  for (const { node, total, busy, placed } of byNode(groups)) {
    const { status, sessionCount, maxSession } = node;
    states[stateOf(node)]++;
    // A session in any of its browsers counts, because a replica that goes takes them all with it.
    const isUsed = sessionCount > 0 || placed > 0;
    if (isUsed) inUse++;
    if (isUsed || status !== "down") present++;
    if (status !== "up") continue;
    if (isUsed) freeSlots += Math.max(0, Math.min(total - busy, maxSession - sessionCount) - placed);
    else ready++;
  }
  return { states, inUse, ready, present, freeSlots, kind: kindOf(groups) };
}

export function stateOf({ status, sessionCount }: GridNode): keyof Census["states"] {
  if (status === "down") return "down";
  return sessionCount > 0 ? "busy" : status === "up" ? "idle" : "draining";
}

export function mayBeReplicas({ kind }: Census): boolean {
  return kind === "replica" || kind === "either";
}

function kindOf(groups: readonly SlotGroup[]): Census["kind"] {
  const kinds = new Set(groups.map(({ workload }) => workload?.kind));
  if (kinds.has("replica")) return "replica";
  // The pods of one ScaledJob may differ in how much of their name is left to tell by.
  if (kinds.has("job")) return kinds.has(undefined) ? undefined : "job";
  return kinds.has("either") ? "either" : undefined;
}
