import type { PoolPlan } from "../counting/plan.ts";

/** The one place where a pool's past is kept. It outlives edits of the pool's triggers. */
export interface PoolRecord {
  /** Its part of the last plan that it was in, which holds what the next plan must know. */
  plan: PoolPlan;
}
