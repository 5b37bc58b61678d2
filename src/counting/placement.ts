// Lays the queue on the free slots, as the Grid is about to.
import type { Capabilities } from "./capabilities.ts";
import { gridMatches } from "./grid_matcher.ts";
import type { Share, SlotGroup } from "./slot_groups.ts";
import type { GridNode, Requests } from "./snapshot.ts";

/** Requests of one kind that free slots will take. */
export interface Placed {
  count: number;
  /** That of the first of those slots. */
  readonly stereotype: Capabilities;
}

export interface PlacementRules {
  /** The stereotypes under which a group's slots serve requests. */
  facesOf(group: SlotGroup): readonly Capabilities[];
  /** The groups of the pools that take these requests. Trying them first leaves other pools' slots to theirs. */
  homeOf(requests: Requests): readonly SlotGroup[];
}

/** Places requests in queue order, and gives out each Node's room once. It also sets each share's `placed`. */
export function place(
  queue: readonly Requests[],
  groups: readonly SlotGroup[],
  rules: PlacementRules,
): Map<Requests, Placed> {
  const taken = new Map<GridNode, number>();
  const isFree = ({ node, total, busy, placed }: Share): boolean =>
    node.status === "up" && busy + placed < total &&
    node.sessionCount + (taken.get(node) ?? 0) < node.maxSession;
  // The next share to fill is the last of its list.
  const open = new Map<SlotGroup, { faces: readonly Capabilities[]; free: Share[] }>();
  for (const group of queue.length > 0 ? groups : []) {
    const free = group.shares.filter(isFree).reverse();
    if (free.length > 0) open.set(group, { faces: rules.facesOf(group), free });
  }

  function takeSlot(group: SlotGroup, request: Capabilities): boolean {
    const slots = open.get(group);
    if (!slots?.faces.some((face) => gridMatches(face, request))) return false;
    while (slots.free.length > 0 && !isFree(slots.free.at(-1)!)) slots.free.pop();
    const share = slots.free.at(-1);
    if (!share) {
      open.delete(group);
      return false;
    }
    share.placed++;
    taken.set(share.node, (taken.get(share.node) ?? 0) + 1);
    return true;
  }

  const placed = new Map<Requests, Placed>();
  const refused = new Set<Requests>();
  for (const requests of queue) {
    if (open.size === 0) break;
    if (refused.has(requests)) continue;
    const takes = (group: SlotGroup): boolean => takeSlot(group, requests.capabilities);
    const group = rules.homeOf(requests).find(takes) ?? open.keys().find(takes);
    if (group) placed.getOrInsert(requests, { count: 0, stereotype: group.stereotype }).count++;
    else refused.add(requests);
  }
  return placed;
}
