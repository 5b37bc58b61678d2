import type { Trigger } from "./match/trigger.ts";
import type { Deliveries } from "./offer/deliveries.ts";
import type { Health } from "./offer/health.ts";
import type { SeenNodes } from "./offer/offers.ts";
import type { Ownership } from "./own/holding.ts";
import type { Turnover } from "./size/turnover.ts";

/** A ScaledJob or ScaledObject with all its triggers for one Grid: one pod template, one set of Nodes, one number. */
export interface Pool {
  readonly namespace: string;
  /** That of its resource. A trigger on the command line has none. */
  readonly name: string;
  /** At least one. */
  readonly triggers: readonly Trigger[];
  /** Undefined until it has been in a plan. */
  readonly past?: Past | undefined;
  /** The usual milliseconds from one of its polls to the next. */
  readonly interval?: number;
  /** It has been edited, or has come back from silence, since its last plan. Its health then starts afresh. */
  readonly isRenewed?: boolean;
}

/** All that one plan hands to the next about a pool. Times are milliseconds on the clock that plans are given. */
export interface Past {
  readonly ownership: Ownership;
  /** It has been in a plan that was made after a warm-up. */
  readonly wasWarm: boolean;
  readonly seen: SeenNodes | undefined;
  readonly deliveries: Deliveries;
  readonly health: Health;
  /** When requests last went past it, or waited, because it was not counted on for enough Nodes. */
  readonly lastOverflow: number;
  /** The names of the pools that last took its requests, kept until it is sound. */
  readonly standIns: readonly string[];
  /** The browser version of its newest Node, however long ago that was. It is empty if none is known. */
  readonly version: string;
  /** Kept only for `spareNodes: auto`. */
  readonly turnover: Turnover | undefined;
  /** When it next starts a trial Node, if requests that no pool takes are waiting for that. */
  readonly trialAt: number | undefined;
  /** When it was last the first choice of a queued request. */
  readonly lastChosen: number;
  /** Since when it has had requests that no free slot takes. */
  readonly waitingSince: number | undefined;
}

/** Tells the pools of one fleet apart. */
export function fullName({ namespace, name }: Pool): string {
  return `${namespace}/${name}`;
}

/** Infinite unless a trigger states it. */
export function maxNodesOf({ triggers }: Pool): number {
  const maxima = triggers.flatMap(({ maxNodes }) => maxNodes ?? []);
  return maxima.length > 0 ? Math.max(...maxima) : Infinity;
}
