import type { Census } from "../counting/own/census.ts";
import { Counters } from "./counters.ts";
import { History } from "./history.ts";
import type { Estimate } from "./waits.ts";

export type NodeState = keyof Census["states"];
export const NODE_STATES: NodeState[] = ["busy", "idle", "draining", "down"];
/** The upper bounds of the histogram of waits, in seconds. */
export const WAIT_BUCKETS = [5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, Infinity];

/** The tags of sessions that have no value, and of those whose value is past a limit. */
export const NO_TAG = "(none)";
const OTHER_TAGS = "(other)";
const TAGS_OF_POOL = 100;
/** Milliseconds after its last session at which a tag is forgotten, which makes room for another. */
const FORGET_TAG_AFTER = 86_400_000;

/** What one pool has used, or all of a Grid's Nodes that are in no pool. Times are milliseconds. */
export class Account {
  readonly history = new History();
  /** Seconds, in the order of {@link NODE_STATES}. */
  readonly nodeSeconds = new Counters(NODE_STATES.length);
  /** How many waits fell in each of {@link WAIT_BUCKETS}. Undefined until a test has run. */
  waits: Counters | undefined;
  waitedSeconds = 0;
  /** Undefined until a test has run or a request has been abandoned. */
  abandoned: Counters | undefined;
  /** Seconds, by the value of the usage tag. */
  readonly sessionSeconds = new Map<string, Counters>();

  addWaits({ waits, abandoned }: Estimate, at: number): void {
    if (waits.length + abandoned > 0) (this.abandoned ??= new Counters(1)).add(0, abandoned, at);
    for (const wait of waits) {
      const bucket = WAIT_BUCKETS.findIndex((bound) => wait / 1000 <= bound);
      (this.waits ??= new Counters(WAIT_BUCKETS.length)).add(bucket, 1, at);
      this.waitedSeconds += wait / 1000;
    }
  }

  addNodeTime(nodes: Record<NodeState, number>, time: number, at: number): void {
    NODE_STATES.forEach((state, i) => this.nodeSeconds.add(i, nodes[state] * time / 1000, at));
  }

  /** @param gridHasRoom Whether the limit on the tags of all the Grid's pools allows one more. */
  addSessionTime(tag: string, time: number, at: number, gridHasRoom: boolean): void {
    const { sessionSeconds } = this;
    const isKept = sessionSeconds.has(tag) || (gridHasRoom && sessionSeconds.size < TAGS_OF_POOL);
    sessionSeconds.getOrInsertComputed(isKept ? tag : OTHER_TAGS, () => new Counters(1)).add(
      0,
      time / 1000,
      at,
    );
  }

  forgetOldTags(now: number): void {
    for (const [tag, { lastAdded }] of this.sessionSeconds) {
      if (now - lastAdded > FORGET_TAG_AFTER) this.sessionSeconds.delete(tag);
    }
  }
}
