import type { PoolPlan } from "../counting/plan.ts";
import type { Effect, FindingType } from "./types.ts";

/** A trigger, under the name that its owner knows it by. */
export interface NamedPool {
  readonly name: string;
  readonly plan: PoolPlan;
}

/** Something that keeps a Grid from scaling as it should. All text is printable. */
export interface Finding {
  readonly type: FindingType;
  readonly effect: Effect;
  /** How many requests, Nodes or triggers it affects. Its type says which. */
  readonly count: number;
  /** What they are. */
  readonly subject: string;
  readonly problem: string;
  readonly fix: string;
  readonly triggers: string[];
  readonly differences?: Difference[];
}

/** A capability, with its value in a request or on a Node, and in the pool. Null means not set. */
export interface Difference {
  readonly field: string;
  readonly theirs: string | null;
  readonly pool: string | null;
}
