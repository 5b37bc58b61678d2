import type { ScalerError } from "../base/errors.ts";
import type { PoolMemory } from "../counting/memory.ts";
import type { Demand } from "../counting/number.ts";
import type { Pool } from "../counting/pool.ts";
import type { GridTarget } from "../grid/target.ts";

/** Milliseconds of silence after which a trigger holds nothing: under two minutes, and over three default polls. */
export const SILENCE = 110_000;
/** A slower trigger may miss two polls, as it does when they go to the other replica. */
const INTERVALS_OF_SILENCE = 3.5;
const LONGEST_SILENCE = 20 * 60_000;
/** Milliseconds within which calls belong to one poll, or to KEDA's repeat of it. */
const ONE_POLL = 2000;
const GAPS_KEPT = 8;

/** How logs, metrics and the status page name a trigger. All three are printable. */
export interface Label {
  readonly namespace: string;
  readonly name: string;
  readonly metricName: string;
}

/** What a trigger's metadata says, or why it cannot be read. */
export type Reading = { readonly pool: Pool; readonly target: GridTarget } | ScalerError;

export type Method = "GetMetrics" | "IsActive";

/** One trigger of a ScaledJob or ScaledObject, as long as its metadata stays the same. */
export class Trigger {
  readonly label: Label;
  readonly reading: Reading;
  memory: PoolMemory = {};
  /** What its last call got. */
  outcome: Demand | ScalerError | undefined;
  /** Calls that have not been answered yet. */
  calls = 0;
  polls = 0;
  lastHeard = -Infinity;
  #lastMethod: Method | undefined;
  #gaps: number[] = [];

  constructor(label: Label, reading: Reading) {
    this.label = label;
    this.reading = reading;
  }

  /** Notes a call, and says whether it starts a poll. A poll's GetMetrics may have gone to another replica. */
  hear(method: Method, now: number): boolean {
    const gap = now - this.lastHeard;
    const continues = method === "IsActive" && this.#lastMethod === "GetMetrics" && gap < 2 * ONE_POLL;
    this.lastHeard = now;
    this.#lastMethod = method;
    if (continues) return false;
    if (this.polls++ > 0 && gap >= ONE_POLL) this.#gaps = [...this.#gaps, gap].slice(-GAPS_KEPT);
    return true;
  }

  /** KEDA announces no pause and no deletion: the trigger just stops calling. */
  isSilent(now: number): boolean {
    const quiet = now - this.lastHeard;
    if (this.calls > 0 || quiet < SILENCE) return false;
    // The shortest gap is its interval, for the longer ones are polls that were missed.
    const interval = this.#gaps.length > 0 ? Math.min(...this.#gaps) : 0;
    return quiet >= Math.min(INTERVALS_OF_SILENCE * interval, LONGEST_SILENCE);
  }
}
