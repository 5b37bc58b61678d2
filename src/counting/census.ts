import type { Workload } from "./pods.ts";
import { sharesOf, type SlotGroup } from "./slot_groups.ts";

/** A pool's Nodes, counted. */
export interface Census {
  /** Each Node is in one of these. A Job's Node drains while it runs its session, and is then `busy`. */
  readonly states: Record<"busy" | "idle" | "draining" | "down", number>;
  /** Nodes of any status that have a session, or a request placed on them. */
  readonly inUse: number;
  /** `UP` Nodes that are not in use. */
  readonly ready: number;
  /** Nodes that are not in use but hold a Job or a replica: those that are ready, and the empty draining ones. */
  readonly unused: number;
  /** Slots that stay free on the `UP` Nodes that are in use. */
  readonly freeSlots: number;
  /** Undefined unless the names of all its Nodes' pods tell. */
  readonly kind: Workload["kind"] | undefined;
}

export function censusOf(groups: readonly SlotGroup[]): Census {
  const kinds = new Set(groups.map(({ workload }) => workload?.kind));
  // The pods of one workload may differ in how much of their name is left to tell by.
  if (kinds.size > 1) kinds.delete("either");
  const kind = kinds.size === 1 ? [...kinds][0] : undefined;

  const states = { busy: 0, idle: 0, draining: 0, down: 0 };
  let [inUse, ready, unused, freeSlots] = [0, 0, 0, 0];
  for (const { node, total, busy, placed } of sharesOf(groups)) {
    // A replica that goes takes the sessions of its other browsers with it.
    const hasSession = busy > 0 || (kind === "replica" && node.sessionCount > 0);
    states[
      node.status === "down" ? "down" : hasSession ? "busy" : node.status === "up" ? "idle" : "draining"
    ]++;
    const isUsed = hasSession || placed > 0;
    if (isUsed) inUse++;
    else if (node.status !== "down") unused++;
    if (node.status !== "up") continue;
    if (isUsed) {
      freeSlots += Math.max(0, Math.min(total - busy, node.maxSession - node.sessionCount) - placed);
    } else ready++;
  }
  return { states, inUse, ready, unused, freeSlots, kind };
}
