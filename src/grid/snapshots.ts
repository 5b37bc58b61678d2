import type { PoolJson } from "../../workers/messages.ts";
import type { Demand } from "../counting/demand.ts";
import type { Unclaimed } from "../counting/unclaimed.ts";
import { ScalerError } from "../base/errors.ts";
import { KIB, LIMITS, MIB } from "../base/limits.ts";
import type { Events } from "../telemetry/events.ts";
import type { Connections } from "./connections.ts";
import { Counter } from "./counter.ts";
import { describeFailure } from "./failures.ts";
import { queryGrid } from "./query.ts";
import type { GridTarget } from "./target.ts";

/** What even an empty snapshot is charged, which bounds how many are kept. */
const MIN_BYTES = 8 * KIB;
/** Finished snapshots are evicted while all but the largest hold more than this. */
const BESIDE_LARGEST = 2 * MIB;
/** Chunks of all queries that may wait for the Worker: enough to keep it busy, too few to hold up a poll. */
const WINDOW = 8;
const BYTES_PER_DEMAND = 256;
const POOLS_PER_TRIP = 32;

export type Audit = (pools: [name: string, pool: PoolJson][]) => Promise<Unclaimed>;

export interface SnapshotOptions {
  readonly connections: Connections;
  readonly events: Events;
  /** Milliseconds. */
  readonly timeout: number;
  readonly maxAge: number;
  /** Gets a last look at a snapshot that no poll will read again. */
  readonly inspect: (grid: string, audit: Audit) => Promise<void>;
}

/** A snapshot in the Worker, from the start of its query until it is dropped. */
interface Held {
  readonly id: number;
  readonly target: GridTarget;
  readonly counter: Counter;
  readonly demands: Map<PoolJson, Promise<Demand>>;
  /** The pools that wait for their count, and the counts that came ahead of their turn. */
  readonly waiting: Map<PoolJson, Demand | undefined>;
  /** Settles when the query and all counts asked for so far have; rejects if any failed. */
  work: Promise<unknown>;
  bytes: number;
  /** Undefined while the query is in flight. */
  arrived: number | undefined;
  expiry: ReturnType<typeof setTimeout> | undefined;
}

/** Lets all calls for one Grid share a query and its snapshot, within one memory budget for all Grids. */
export class SharedSnapshots {
  readonly #options: SnapshotOptions;
  readonly #latest = new Map<string, Held>();
  /** Oldest first. */
  readonly #held = new Set<Held>();
  #counter = new Counter();
  #ids = 0;
  #bytes = 0;
  #queries = 0;

  constructor(options: SnapshotOptions) {
    this.#options = options;
  }

  /** No caller can cancel the query: it is everyone's. */
  async demand(target: GridTarget, pool: PoolJson): Promise<Demand> {
    const held = this.#fresh(target) ?? this.#query(target, pool);
    try {
      return await (held.demands.get(pool) ?? this.#count(held, pool));
    } catch (error) {
      throw describeFailure(error, target);
    }
  }

  close(): void {
    for (const held of this.#held) this.#drop(held);
    this.#counter.stop();
  }

  #fresh({ key }: GridTarget): Held | undefined {
    const held = this.#latest.get(key);
    if (!held || held.counter.stopped) return undefined;
    return held.arrived === undefined || performance.now() - held.arrived < this.#options.maxAge
      ? held
      : undefined;
  }

  #query(target: GridTarget, pool: PoolJson): Held {
    if (this.#queries >= LIMITS.queries) {
      const limit = `the limit of ${LIMITS.queries} Grid queries in flight`;
      throw new ScalerError(
        "limit",
        `Grid ${target.name} was not asked, for ${limit}; use one url for each Grid`,
      );
    }
    if (this.#counter.stopped) this.#counter = new Counter();
    const held: Held = {
      id: ++this.#ids,
      target,
      counter: this.#counter,
      demands: new Map(),
      waiting: new Map(),
      work: Promise.resolve(),
      bytes: 0,
      arrived: undefined,
      expiry: undefined,
    };
    this.#latest.set(target.key, held);
    this.#held.add(held);
    this.#charge(held, MIN_BYTES + target.key.length);
    this.#remember(held, pool, this.#read(held, pool));
    return held;
  }

  /** Also counts the pool that caused the query, which saves it a trip to the Worker. */
  async #read(held: Held, pool: PoolJson): Promise<Demand> {
    const { connections, events, timeout, maxAge } = this.#options;
    const { id, target, counter } = held;
    const start = performance.now();
    let bytes = 0;
    let kept = 0;
    this.#queries++;
    try {
      const [skipped, demand] = await queryGrid(target, connections.route(target), timeout, {
        window: () => WINDOW / this.#queries,
        push: async (chunk) => {
          bytes += chunk.byteLength;
          const grown = await counter.call("push", id, chunk) - kept;
          kept += grown;
          this.#charge(held, grown);
          if (this.#bytes > LIMITS.kept + BESIDE_LARGEST && held.bytes === this.#largest()) {
            throw overBudget();
          }
        },
        end: () => Promise.all([counter.call("end", id), this.#take(held, pool)]),
      });
      held.arrived = performance.now();
      held.expiry = setTimeout(() => this.#expire(held), maxAge);
      events.report("query", { target, seconds: (held.arrived - start) / 1000, bytes, skipped });
      return demand;
    } catch (error) {
      // A failure is not kept: KEDA repeats a failed call at once, and that deserves a new query.
      this.#drop(held);
      events.report("queryFailure", { target, error: describeFailure(error, target) });
      throw error;
    } finally {
      this.#queries--;
    }
  }

  // One trip at a time, so that a large snapshot's many triggers take turns with other Grids' in the Worker.
  #count(held: Held, pool: PoolJson): Promise<Demand> {
    return this.#remember(held, pool, held.work.then(() => this.#take(held, pool)));
  }

  /** The count of the first waiting pool. A trip to the Worker for it takes the next ones along. */
  async #take({ id, counter, waiting }: Held, pool: PoolJson): Promise<Demand> {
    if (!waiting.get(pool)) {
      const pools = waiting.keys().take(POOLS_PER_TRIP).toArray();
      (await counter.call("count", id, pools)).forEach((demand, i) => waiting.set(pools[i]!, demand));
    }
    const demand = waiting.get(pool)!;
    waiting.delete(pool);
    return demand;
  }

  #remember(held: Held, pool: PoolJson, demand: Promise<Demand>): Promise<Demand> {
    held.work = demand;
    held.demands.set(pool, demand);
    held.waiting.set(pool, undefined);
    this.#charge(held, pool.length + BYTES_PER_DEMAND);
    return demand;
  }

  #expire(held: Held): void {
    const drop = (): void => this.#drop(held);
    const audit: Audit = (pools) => held.counter.call("audit", held.id, pools);
    held.work.then(() => this.#options.inspect(held.target.name, audit)).then(drop, drop);
  }

  /** Evicts the oldest finished snapshots until the rest fit. */
  #charge(held: Held, bytes: number): void {
    if (bytes === 0 || !this.#held.has(held)) return;
    held.bytes += bytes;
    this.#bytes += bytes;
    for (const oldest of this.#held) {
      if (this.#bytes <= BESIDE_LARGEST || this.#bytes - this.#largest() <= BESIDE_LARGEST) break;
      if (oldest.arrived !== undefined) this.#drop(oldest);
    }
  }

  #largest(): number {
    let largest = 0;
    for (const { bytes } of this.#held) largest = Math.max(largest, bytes);
    return largest;
  }

  #drop(held: Held): void {
    if (!this.#held.delete(held)) return;
    if (this.#latest.get(held.target.key) === held) this.#latest.delete(held.target.key);
    this.#bytes -= held.bytes;
    clearTimeout(held.expiry);
    const ignore = (): void => {};
    held.work.catch(ignore).then(() => held.counter.call("drop", held.id)).catch(ignore);
  }
}

function overBudget(): ScalerError {
  const limit = `the limit of ${(LIMITS.kept + BESIDE_LARGEST) / MIB} MiB kept of all snapshots`;
  return new ScalerError(
    "limit",
    `does not fit beside the other Grids in ${limit}; give it a scaler of its own`,
  );
}
