import { ScalerError } from "../base/errors.ts";
import { median } from "../base/numbers.ts";
import type { Trigger } from "../counting/match/trigger.ts";
import type { Demand } from "../counting/size/number.ts";
import type { GridTarget } from "../grid/target.ts";

// All times are milliseconds.
/** Silence after which a trigger holds nothing: under two minutes, and over three default polls. */
export const SILENCE = 110_000;
/** A slower trigger may miss two polls, as it does when they go to another scaler instance. */
const INTERVALS_OF_SILENCE = 3.5;
const LONGEST_SILENCE = 20 * 60_000;
/** KEDA repeats a failed call at once, which is within this. */
const AT_ONCE = 2000;
/** KEDA polls a resource's triggers in turn. Even on a slow Grid it gets from one to the next within this. */
const ONE_TURN = 15_000;
const GAPS_KEPT = 8;

/** How logs, metrics and the status page name a trigger. All three are printable. */
export interface Label {
  readonly namespace: string;
  readonly name: string;
  readonly metricName: string;
}

/** What a trigger's metadata says, or why it cannot be read. */
export type Reading = { readonly trigger: Trigger; readonly target: GridTarget } | ScalerError;

/** One of KEDA's calls. */
export interface Call {
  readonly namespace: string;
  readonly name: string;
  /** All of the trigger's metadata that is read, so that an edit gives another key. */
  readonly key: string;
  readonly method: "GetMetrics" | "IsActive";
}

/** A trigger as the scaler hears from it, for as long as its metadata stays the same. */
export class Poller {
  /** Numbers all calls, so that their order is known even where they come at the same time. */
  static #callNumber = 0;
  readonly namespace: string;
  readonly name: string;
  /** The same for all triggers of one ScaledJob or ScaledObject. */
  readonly resource: string;
  readonly key: string;
  readonly label: Label;
  readonly reading: Reading;
  /** What its last call got. */
  outcome: Demand | ScalerError | undefined;
  /** The time of its last call. */
  lastHeard = -Infinity;
  readonly #firstCall = Poller.#callNumber + 1;
  #lastCall = 0;
  /** The calls that began its last three polls. */
  #polls: number[] = [];
  #lastMethod: Call["method"] | undefined;
  #lastAnswered = -Infinity;
  #unanswered = 0;
  /** The times from each of its last polls to the next. */
  #gaps: number[] = [];
  /** Its resource has had a new trigger since its last call. */
  #hasNewSibling = false;

  constructor(call: Call, label: Label, reading: Reading) {
    ({ namespace: this.namespace, name: this.name, key: this.key } = call);
    this.resource = resourceOf(call);
    this.label = label;
    this.reading = reading;
  }

  /** Notes a call. A poll's other call may go to another scaler instance. */
  hear(method: Call["method"], now: number): { beginsPoll: boolean; wasSilent: boolean } {
    const gap = now - this.lastHeard;
    const isRepeat = this.outcome instanceof ScalerError && now - this.#lastAnswered < AT_ONCE;
    const follows = method === "IsActive" && this.#lastMethod === "GetMetrics" &&
      now - this.#lastAnswered < AT_ONCE;
    const beginsPoll = !isRepeat && !follows;
    if (beginsPoll && gap >= AT_ONCE && gap < Infinity) this.#gaps = [...this.#gaps, gap].slice(-GAPS_KEPT);
    const wasSilent = this.isSilent(now);

    this.#lastCall = ++Poller.#callNumber;
    if (beginsPoll) this.#polls = [...this.#polls, this.#lastCall].slice(-3);
    this.lastHeard = now;
    this.#lastMethod = method;
    this.#unanswered++;
    this.#hasNewSibling = false;
    return { beginsPoll, wasSilent };
  }

  /** Ends a call that was heard. */
  answer(outcome: Demand | ScalerError, now: number): void {
    this.outcome = outcome;
    this.#lastAnswered = now;
    this.#unanswered--;
  }

  /** The usual time from one of its polls to the next, or 0 until that is known. */
  get interval(): number {
    return median(this.#gaps) ?? 0;
  }

  noteNewSibling(): void {
    this.#hasNewSibling = true;
  }

  /** It failed, and seems to have been corrected since. That is certain only when {@link replaces} says so. */
  get isSuperseded(): boolean {
    return this.#hasNewSibling && this.outcome instanceof ScalerError;
  }

  /** KEDA announces no pause and no deletion: the trigger just stops calling. It cannot call while it waits for us. */
  isSilent(now: number): boolean {
    const quiet = now - Math.max(this.lastHeard, this.#lastAnswered);
    if (this.#unanswered > 0 || quiet < SILENCE) return false;
    return quiet >= Math.min(INTERVALS_OF_SILENCE * this.interval, LONGEST_SILENCE);
  }

  /**
   * Whether this trigger is an edit of another of its resource: it has polled twice, and the other has
   * not called since it appeared.
   */
  replaces(other: Poller): boolean {
    return !this.#isInFirstPoll && other.#lastCall < this.#firstCall && other.#unanswered === 0;
  }

  /**
   * Whether another trigger of its resource is evidently still being polled. A trigger in its first poll cannot tell,
   * because it may be an edit of the other.
   */
  canRelyOn(other: Poller): boolean {
    // One that has polled twice may miss a poll, which then went to another scaler instance.
    const since = other.#isInFirstPoll ? this.#polls.at(-2) : this.#polls[0];
    return !this.#isInFirstPoll && other.#lastCall > since!;
  }

  /** Whether both are in their first poll and the other came just before, as the triggers of one resource do. */
  cameJustAfter(other: Poller, now: number): boolean {
    return this.#isInFirstPoll && other.#isInFirstPoll && other.#firstCall < this.#firstCall &&
      now - other.lastHeard < ONE_TURN;
  }

  get #isInFirstPoll(): boolean {
    return this.#polls.length < 2;
  }
}

export function resourceOf({ namespace, name }: Pick<Call, "namespace" | "name">): string {
  return JSON.stringify([namespace, name]);
}
