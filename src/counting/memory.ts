import type { Arrivals } from "./arrivals.ts";
import type { Offer } from "./offers.ts";
import type { Turnover } from "./turnover.ts";

/** Milliseconds after a pool's last Node at which its Nodes are forgotten, for its image may have moved. */
export const FORGET_NODES_AFTER = 600_000;

/** What one plan hands to the next about a pool. Times are milliseconds on the clock that plans are given. */
export interface PoolMemory {
  readonly nodes?: KnownNodes | undefined;
  readonly arrivals?: Arrivals | undefined;
  /** Kept only for `spareNodes: auto`. */
  readonly turnover?: Turnover | undefined;
  /** Since when it has had requests that no free slot takes. */
  readonly waitingSince?: number | undefined;
  /** Since when it has left requests that its trigger would allow, on the word of Nodes that it did not ask for. */
  readonly doubtingSince?: number | undefined;
}

/** What a pool's Nodes have shown. */
export interface KnownNodes {
  readonly lastSeen: number;
  /** The best evidence by which it has had a Node, as ownership.ts grades it. */
  readonly evidence: number;
  /** The workload of such a Node. */
  readonly workload: string | undefined;
  /** That of the Node that last arrived. */
  readonly offer: Offer | undefined;
}

export function recall({ nodes }: PoolMemory, now: number): KnownNodes | undefined {
  return nodes && now - nodes.lastSeen < FORGET_NODES_AFTER ? nodes : undefined;
}
