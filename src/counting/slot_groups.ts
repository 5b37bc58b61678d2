import { type Capabilities, identityOf } from "./capabilities.ts";
import { cutName, type Workload, workloadOf } from "./pods.ts";
import { keysOf, type Pool } from "./pool.ts";
import type { GridNode, Snapshot } from "./snapshot.ts";

/** Some of one Node's slots. */
export interface Share {
  readonly node: GridNode;
  readonly total: number;
  readonly busy: number;
  /** Queued requests that will take free ones. Placement fills this in. */
  placed: number;
}

/** Slots of one workload that no request and no trigger can tell apart, so that matching judges them once. */
export interface SlotGroup {
  /** That of the first of them. */
  readonly stereotype: Capabilities;
  readonly workload: Workload | undefined;
  readonly shares: Share[];
}

export function groupSlots({ nodes, requests }: Snapshot, pools: readonly Pool[]): SlotGroup[] {
  const deciding = new Set(pools.flatMap(keysOf));
  for (const { capabilities } of requests) for (const key of capabilities.further.keys()) deciding.add(key);
  const resources = new Set(pools.map(({ resource }) => cutName(resource)));

  const groups: SlotGroup[] = [];
  const byIdentity = new Map<string, Map<string, SlotGroup>>();
  const byStereotype = new Map<Capabilities, Map<string, SlotGroup>>();
  const alikeTo = (stereotype: Capabilities): Map<string, SlotGroup> =>
    byIdentity.getOrInsertComputed(
      identityOf(stereotype, (key, value) => deciding.has(key) ? value : undefined),
      () => new Map(),
    );
  for (const node of nodes) {
    const workload = workloadOf(node.pod, resources);
    const key = workload ? `${workload.kind} ${workload.name}` : "";
    for (const { stereotype, total, busy } of node.slots) {
      const alike = byStereotype.getOrInsertComputed(stereotype, alikeTo);
      if (!alike.has(key)) groups.push(alike.getOrInsert(key, { stereotype, workload, shares: [] }));
      alike.get(key)!.shares.push({ node, total, busy, placed: 0 });
    }
  }
  return groups;
}

/** The slots of these groups, with one entry for each Node. */
export function sharesOf(groups: readonly SlotGroup[]): Share[] {
  const shares = groups.length === 1 ? groups[0]!.shares : groups.flatMap(({ shares }) => shares);
  if (shares.every(({ node }) => node.slots.length === 1)) return shares;
  return Map.groupBy(shares, ({ node }) => node).values().map((ofNode) =>
    ofNode.reduce((a, b) => ({
      node: a.node,
      total: a.total + b.total,
      busy: a.busy + b.busy,
      placed: a.placed + b.placed,
    }))
  ).toArray();
}
