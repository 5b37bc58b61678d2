// Whether a pool can be counted on for new Nodes. `healthAfter` is the only place where that changes.
//
//   sound ──a Node is overdue──▶ late ──it gets more Nodes than before──▶ mending ──it keeps up──▶ sound
//
// A pool that is late may be broken, paused, or merely at a maximum that the scaler was not told of.
import { type Deliveries, overdueSince } from "./deliveries.ts";
import { patience } from "./pace.ts";

/** Milliseconds without overflow after which a late pool that has had Nodes is taken to have been merely full. */
const QUIET = 600_000;

export interface Health {
  readonly state: "sound" | "late" | "mending";
  /** When that state began. For a late pool, that is when it asked for the first Node that did not come. */
  readonly since: number;
  /** How many Nodes it is counted on for. For a late pool, 0 means that it has had none since it last failed. */
  readonly trusted: number;
  /** A late pool shows that it has mended by having more Nodes than this. */
  readonly toBeat: number;
}

/** What one snapshot shows of a pool. */
export interface Signs {
  readonly deliveries: Deliveries;
  /** The Nodes that have just come. */
  readonly arrived: number;
  /** When requests last went past it, or waited, because it was not counted on for enough Nodes. */
  readonly lastOverflow: number;
  /** Its `activationThreshold` may be all that keeps its Nodes from coming. */
  readonly hasThreshold: boolean;
}

/** @param before Undefined for a pool that is new, has been edited, or has come back from silence. */
export function healthAfter(before: Health | undefined, signs: Signs, now: number): Health {
  const { deliveries, deliveries: { present, pace }, arrived, lastOverflow, hasThreshold } = signs;
  const sound: Health = { state: "sound", since: now, trusted: Infinity, toBeat: 0 };
  if (!before) return sound;
  const { state, since, trusted, toBeat } = before;

  const askedAt = overdueSince(deliveries, now);
  if (askedAt !== undefined) {
    // Nodes that keep coming, but too few, show a maximum. Reaching that again is no sign of mending.
    const isFull = state !== "sound" && now - deliveries.lastArrived < patience(pace);
    const most = isFull ? Math.max(toBeat, present) : present;
    return { state: "late", since: state === "late" ? since : askedAt, trusted: present, toBeat: most };
  }
  if (state === "sound") return before;

  if (state === "mending" || (arrived > 0 && present > toBeat)) {
    if (state === "mending" && now - Math.max(since, lastOverflow) > patience(pace)) return sound;
    // Each Node that comes earns trust for one more, so a pool that delivers all that it is asked for doubles.
    return {
      state: "mending",
      since: state === "mending" ? since : now,
      trusted: Math.max(trusted, present) + arrived,
      toBeat: Math.max(toBeat, present),
    };
  }
  const mayBeFull = trusted > 0 || hasThreshold;
  if (mayBeFull && now - Math.max(since, lastOverflow) >= QUIET) return sound;
  return { ...before, trusted: Math.max(trusted, present) };
}
