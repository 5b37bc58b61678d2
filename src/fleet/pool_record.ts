import type { Census } from "../counting/own/census.ts";
import type { PoolPlan } from "../counting/plan.ts";
import { SILENCE } from "./poller.ts";

export type NodeState = keyof Census["states"];
export const NODE_STATES: NodeState[] = ["busy", "idle", "draining", "down"];

/** A pool's past. It outlives edits of the pool's triggers, and advances once for each plan. */
export class PoolRecord {
  /** Its part of the last plan that it was in, which holds what the next plan must know. */
  plan: PoolPlan | undefined;
  readonly nodeSeconds: Record<NodeState, number> = { busy: 0, idle: 0, draining: 0, down: 0 };
  #at = -Infinity;

  /** @param wasFailing The Grid has failed since the plan before. */
  advance(plan: PoolPlan, at: number, wasFailing: boolean): void {
    // Nodes are taken to stay as they were until the next plan, but not across a failure or a silence.
    if (this.plan && !wasFailing && at - this.#at < SILENCE) {
      for (const state of NODE_STATES) {
        this.nodeSeconds[state] += this.plan.census.states[state] * (at - this.#at) / 1000;
      }
    }
    this.plan = plan;
    this.#at = at;
  }
}
