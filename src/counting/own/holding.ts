import type { Trigger } from "../match/trigger.ts";
import type { Workload } from "./pods.ts";
import type { SlotGroup } from "./slot_groups.ts";

/** What is remembered of whose Nodes are a pool's. */
export interface Ownership {
  /** The kind of the last pods that bore its name. */
  readonly namedKind: Workload["kind"] | undefined;
  /**
   * What it counts because it may have asked for it: Deployments by name, and nameless Nodes by id. The value is the
   * time since which that has been off the Grid, or undefined while it is there.
   */
  readonly adopted: ReadonlyMap<string | number, number | undefined>;
}

/** What ownership needs to know of a pool. */
export interface Owner {
  readonly namespace: string;
  readonly name: string;
  readonly triggers: readonly Trigger[];
  /** Undefined for a pool that is in its first plan. */
  readonly ownership: Ownership | undefined;
  /** It has not yet been in a plan after a warm-up, so Nodes that are already there may be its own. */
  readonly isNewcomer: boolean;
  /** A Node that comes now can be one that it asked for. */
  readonly hasAsked: boolean;
}

/** One pool's slots. */
export interface Holding {
  readonly groups: SlotGroup[];
  /** Those of the pods that bear its name, even where they have another browser and are not counted. */
  readonly named: SlotGroup[];
  readonly ownership: {
    namedKind: Ownership["namedKind"];
    readonly adopted: Map<string | number, number | undefined>;
  };
}
