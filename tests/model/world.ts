// A closed loop on a virtual clock: tests queue on a Grid, KEDA polls the real counting, and pods come and go.
import type { ScaledObjectRef } from "../../src/keda/protocol.ts";
import { type Json, ModelGrid, type Test } from "./grid.ts";
import { type Random, randomOf } from "./random.ts";
import { type Answer, ModelScaler } from "./scaler.ts";
import { type PoolSpec, ScaledJob, ScaledObject, type Workload } from "./workloads.ts";

// All times are seconds.
/** How long the scaler runs before the first test, which outlasts its warm-up. */
export const LEAD = 90;
/** How long after the last test pods still count towards Node time. */
export const TAIL = 300;
const HUB_START = 8;
const HEARTBEAT = 15;

/** Threads that each run so many tests, one after another. A test that does not run to its end ends its thread. */
export interface Suite {
  readonly threads: number;
  readonly tests: number;
  /** The shortest and the longest test. */
  readonly seconds: readonly [number, number];
  readonly capabilities: Json;
  /** The threads begin this long after {@link LEAD}, and at random within `spread`. */
  readonly start?: number;
  readonly spread?: number;
}

export interface Options {
  readonly seed: number;
  readonly pools: readonly PoolSpec[];
  readonly suites: readonly Suite[];
  /** Nodes of no pool. They register `start` after {@link LEAD}, or else are there from the first. */
  readonly statics?: readonly { stereotype: Json; slots: number; start?: number }[];
  /** What befalls the world, and how long after {@link LEAD}. */
  readonly events?: readonly (readonly [number, (world: World) => void])[];
  /** How many pods may run at once. */
  readonly quota?: number;
  /** How many scaler instances there are, and their settings as variables. */
  readonly instances?: number;
  readonly env?: Record<string, string>;
  /** Hears of each call, and of what KEDA made of each poll of a resource. */
  readonly onAnswer?: (pool: Workload, answer: Answer, world: World) => void;
  readonly onPoll?: (pool: Workload, told: { metric: number; active: boolean }, world: World) => void;
}

/** What a suite that ran from `first` to `last` waited and cost. */
export function figuresOf(
  tests: readonly Pick<Test, "asked" | "started" | "killed">[],
  pods: readonly { created: number; ends?: number; used: boolean | undefined }[],
  first: number,
  last: number,
) {
  const waits = tests.flatMap(({ asked, started }) => started ? started - asked : []).sort((a, b) => a - b);
  const end = last + TAIL;
  return {
    meanWait: waits.reduce((sum, wait) => sum + wait, 0) / waits.length,
    p95Wait: waits[Math.ceil(waits.length * 0.95) - 1]!,
    suiteTime: last - first,
    nodeTime: pods.reduce(
      (sum, { created, ends = end }) => sum + Math.max(0, Math.min(ends, end) - created),
      0,
    ),
    unusedPods: pods.filter(({ used }) => !used).length,
    failed: tests.filter(({ started, killed }) => !started || killed).length,
  };
}

export class World {
  now = 0;
  readonly options: Options;
  readonly grid = new ModelGrid();
  readonly scalers: ModelScaler[];
  readonly pools: Workload[];
  readonly random: Random;
  /** Pods' names have random numbers of their own, so that more pods change nothing else. */
  readonly names: Random;
  /** Every request that was made. */
  readonly requests: Test[] = [];
  /** KEDA's operator is not running. */
  kedaDown = false;
  readonly #due = new Map<number, (() => void)[]>();
  #threads = 0;
  #lastEnd = 0;
  #calls = 0;
  #mostPods = 0;

  constructor(options: Options) {
    const { seed, pools, suites, statics = [], events = [], instances = 1, env } = this.options = options;
    this.random = randomOf(seed);
    this.names = randomOf(seed + 2e6);
    this.scalers = Array.from({ length: instances }, () => new ModelScaler(this.grid, env));
    this.pools = pools.map((spec) => new (spec.kind === "replica" ? ScaledObject : ScaledJob)(spec, this));
    for (const { stereotype, slots, start = -LEAD } of statics) {
      this.at(LEAD + start, () => this.grid.register(stereotype, slots));
    }
    for (const [second, event] of events) this.at(LEAD + second, () => event(this));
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

  at(second: number, action: () => void): void {
    this.#due.getOrInsert(second, []).push(action);
  }

  /** KEDA's three calls go round the scaler instances, and now and then another resource's call comes between two. */
  async poll(ref: ScaledObjectRef, pool: Workload): Promise<{ metric: number; active: boolean } | undefined> {
    const call = async (method: "GetMetrics" | "IsActive") => {
      this.#calls += this.random.pick([1, 1, 1, 1, 2]);
      const answer = await this.scalers[this.#calls % this.scalers.length]!.call(method, ref, this.now);
      this.options.onAnswer?.(pool, answer, this);
      return answer.demand;
    };
    // GetMetricSpec takes its turn too.
    this.#calls++;
    const first = await call("GetMetrics");
    const second = first && await call("IsActive");
    return second && { metric: first.metric, active: second.active };
  }

  /**
   * The hub forgets its Nodes and their sessions, and each thread goes on to its next test. A Node that takes sessions
   * registers again. A draining one, such as a busy Job's, never does, and its pod stays until its
   * session times out.
   */
  restartHub(): void {
    this.grid.down = true;
    this.at(this.now + HUB_START, () => this.grid.down = false);
    for (const [pool, pod] of this.pools.flatMap((pool) => pool.pods.map((pod) => [pool, pod] as const))) {
      const { node } = pod;
      if (!node || !this.grid.nodes.delete(node)) continue;
      if (node.sessionsLeft > 0) this.at(this.now + HEARTBEAT, () => pod.ends ?? this.grid.nodes.add(node));
      else pod.leaves = this.now + pool.sessionTimeout;
      for (const { then } of node.sessions.splice(0)) then(true);
    }
  }

  hasQuota(): boolean {
    const { quota } = this.options;
    return quota === undefined ||
      this.pools.flatMap(({ pods }) => pods).filter(({ runs }) => runs).length < quota;
  }

  /** Runs until so long after the last test has ended. */
  async run(tail = 30): Promise<this> {
    for (; this.#threads > 0 || this.now <= this.#lastEnd + tail; this.now++) {
      for (const action of this.#due.get(this.now) ?? []) action();
      this.grid.finish(this.now);
      for (const pool of this.pools) pool.advance(this.now);
      this.grid.distribute(this.now);
      for (const pool of this.pools) if (!this.kedaDown && !pool.paused) await pool.scale(this.now);
      this.#mostPods = Math.max(this.#mostPods, this.pools.reduce((sum, { pods }) => sum + pods.length, 0));
    }
    return this;
  }

  /**
   * Its Node time is right only after a run with {@link TAIL}.
   *
   * @param from Pods that were created before this second are left out.
   */
  figures(from = 0): ReturnType<typeof figuresOf> & { mostPods: number } {
    const pods = this.pools.flatMap(({ history }) => history).filter(({ created }) => created >= from)
      .map((pod) => ({ ...pod, used: pod.node?.used }));
    return { ...figuresOf(this.requests, pods, LEAD, this.#lastEnd), mostPods: this.#mostPods };
  }

  #next(capabilities: Json, [seconds, ...rest]: number[]): void {
    this.requests.push(this.grid.request(capabilities, seconds!, this.now, (ran) => {
      if (ran && rest.length > 0) return this.#next(capabilities, rest);
      this.#threads--;
      this.#lastEnd = this.now;
    }));
  }
}
