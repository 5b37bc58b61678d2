// What a diagnosis is made from.
import type { Capabilities } from "../counting/capabilities.ts";
import { type Bidder, biddersOf } from "../counting/claims.ts";
import type { NodeKind } from "../counting/details.ts";
import type { PoolMemory } from "../counting/memory.ts";
import { type Offer, offerOfTrigger } from "../counting/offers.ts";
import type { Plan, PoolPlan } from "../counting/plan.ts";
import { cutName } from "../counting/pods.ts";
import type { Pool } from "../counting/pool.ts";
import type { Manifest } from "./manifest.ts";

/** A trigger, under the printable name that its owner knows it by. */
export interface NamedPool {
  readonly name: string;
  readonly pool: Pool;
  readonly plan?: PoolPlan;
  readonly manifest?: Manifest;
}

/** One that has a part in the plan. */
export interface PlannedPool extends NamedPool {
  readonly plan: PoolPlan;
  /** The idle Nodes that it had before it first asked for one. */
  readonly unasked?: number;
}

/** One that has stopped polling. */
export interface SilentPool extends NamedPool {
  readonly memory: PoolMemory;
  /** Milliseconds since its last call. */
  readonly silence: number;
}

export interface Scene {
  readonly plan: Plan;
  /** One for each of the plan's, in its order. */
  readonly pools: readonly PlannedPool[];
  readonly silent: readonly SilentPool[];
  /** The browsers of triggers that could not be counted, in lower case; empty for one that may have any. */
  readonly unreadBrowsers: ReadonlySet<string>;
  /** A running scaler shows only what has outlasted its patience, so the words may say that it has. */
  readonly watched: boolean;
  /** How many kinds of request a check explains. Each is compared with every pool. */
  readonly maxKinds: number;
}

/** Whether a trigger that could not be counted may be the one for this request or Node. */
export function isUnread({ unreadBrowsers }: Scene, { name }: Capabilities): boolean {
  return unreadBrowsers.has("") || unreadBrowsers.has(name.toLowerCase());
}

/** The same for the triggers of one ScaledJob or ScaledObject. */
export function resourceKey({ name, manifest }: NamedPool): string {
  return manifest?.resource?.id ?? name;
}

/** The name that its pods bear, as far as is known. */
export function workloadName({ pool, manifest }: NamedPool): string {
  return cutName(manifest?.resource?.workload ?? pool.resource);
}

/** Whether its offer is that of its own pods. A Node that its trigger merely describes may be a static one. */
export function offersOwnNodes(named: PlannedPool): boolean {
  const { offer, memory } = named.plan;
  return offer.source === "asked" || memory.nodes?.workload === workloadName(named);
}

/** Gives the Nodes that bear a pool's name, whether it counts them or not. */
export function podFinder({ plan, pools }: Scene): (named: PlannedPool) => NodeKind[] {
  const byName = Map.groupBy(plan.nodeKinds, ({ workload }) => workload?.name);
  // A pod's name has no namespace, so the pods that another namespace counts are left to it.
  return (named) =>
    byName.get(workloadName(named))?.filter((kind) =>
      kind.pools.length === 0 || kind.pools.some((i) => pools[i]!.pool.namespace === named.pool.namespace)
    ) ?? [];
}

/** The pools as they bid for requests, in the same order. */
export function biddersFor(pools: readonly { pool: Pool; offer: Offer | undefined }[]): Bidder[] {
  return biddersOf(
    new Map(
      pools.map(({ pool, offer }) => [{ pool, isNew: false, memory: {} }, offer ?? offerOfTrigger(pool)]),
    ),
  );
}
