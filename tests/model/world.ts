// A closed loop on a virtual clock: tests queue on a Grid, KEDA polls the real counting, and pods come and go.
import { ModelGrid } from "./grid.ts";
import { randomOf } from "./random.ts";
import { ModelScaler } from "./scaler.ts";
import { ScaledJob, ScaledObject } from "./workloads.ts";

/** Seconds for which the scaler runs before the first test, which outlasts its warm-up. */
export const LEAD = 90;
/** Seconds after the last test for which pods still count towards Node time. */
export const TAIL = 30;

/** What a suite that ran from `first` to `last` waited and cost. All times are seconds. */
export function figuresOf(requests, pods, first, last) {
  const waits = requests.filter(({ started }) => started).map(({ asked, started }) => started - asked).sort((
    a,
    b,
  ) => a - b);
  const end = last + TAIL;
  return {
    meanWait: waits.reduce((sum, wait) => sum + wait, 0) / waits.length,
    p95Wait: waits[Math.ceil(waits.length * 0.95) - 1],
    suiteTime: last - first,
    nodeTime: pods.reduce(
      (sum, { created, ends = end }) => sum + Math.max(0, Math.min(ends, end) - created),
      0,
    ),
    unusedPods: pods.filter(({ used }) => !used).length,
    failed: requests.length - waits.length,
  };
}

export class World {
  now = 0;
  grid = new ModelGrid();
  /** Every request that was made. */
  requests = [];
  #threads = 0;
  #due = new Map();
  #lastEnd = 0;

  /**
   * - `pools`: see workloads.ts; `kind` is "job" or "replica".
   * - `suites`: `threads` each run `tests` one after another, for a number of `seconds` between two bounds, asking for
   *   `capabilities`. They begin `start` seconds late, and at random within `spread`.
   * - `statics`: Nodes of no pool. `replicas`: scalers, which each get a random part of the calls.
   * - `onAnswer(pool, answer, world)` hears of each call.
   */
  constructor({ seed, pools, suites, statics = [], replicas = 1, env, onAnswer }) {
    this.random = randomOf(seed);
    this.onAnswer = onAnswer;
    this.scalers = Array.from({ length: replicas }, () => new ModelScaler(this.grid, env));
    this.pools = pools.map((spec) => new (spec.kind === "replica" ? ScaledObject : ScaledJob)(spec, this));
    for (const { stereotype, slots } of statics) this.grid.register(stereotype, slots);
    // The tests have random numbers of their own, so that each set-up gets the same ones.
    const random = randomOf(seed + 1e6);
    for (const { threads, tests, seconds, capabilities, start = 0, spread = 0 } of suites) {
      for (let i = 0; i < threads; i++) {
        const lengths = Array.from({ length: tests }, () => random.between(...seconds));
        this.#threads++;
        this.at(LEAD + start + random.between(0, spread), () => this.#next(capabilities, lengths));
      }
    }
  }

  at(second, action) {
    this.#due.getOrInsert(second, []).push(action);
  }

  async call(method, ref, pool) {
    const answer = await this.random.pick(this.scalers).call(method, ref, this.now);
    this.onAnswer?.(pool, answer, this);
    return answer;
  }

  /** Runs until so many seconds after the last test has ended. */
  async run(tail = TAIL) {
    for (; this.#threads > 0 || this.now <= this.#lastEnd + tail; this.now++) {
      for (const action of this.#due.get(this.now) ?? []) action();
      this.grid.finish(this.now);
      for (const pool of this.pools) pool.advance(this.now);
      this.grid.distribute(this.now);
      for (const pool of this.pools) await pool.scale(this.now);
    }
    return this;
  }

  figures() {
    const pods = this.pools.flatMap(({ history }) => history).map((pod) => ({
      ...pod,
      used: pod.node?.used,
    }));
    return figuresOf(this.requests, pods, LEAD, this.#lastEnd);
  }

  /** A request that gives up ends its thread. */
  #next(capabilities, [seconds, ...rest]) {
    this.requests.push(this.grid.request(capabilities, seconds, this.now, (ran) => {
      if (ran && rest.length > 0) return this.#next(capabilities, rest);
      this.#threads--;
      this.#lastEnd = this.now;
    }));
  }
}
