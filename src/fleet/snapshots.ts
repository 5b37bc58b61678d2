import { ScalerError } from "../base/errors.ts";
import { KIB, LIMITS, MIB } from "../base/limits.ts";
import type { Clock } from "../base/recent.ts";
import type { Connections } from "../grid/connections.ts";
import { describeFailure } from "../grid/failures.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Events } from "./events.ts";
import type { GridFleet } from "./grid_fleet.ts";
import { type HeldSnapshot, serves } from "./held_snapshot.ts";
import { Pulse } from "./pulse.ts";
import { querySnapshot } from "./snapshot_query.ts";
import { Turns } from "./turns.ts";
import { WorkerClient } from "./worker_client.ts";

/** What even an empty snapshot is charged, which bounds how many are kept. */
const MIN_BYTES = 32 * KIB;
/** Chunks of all queries that may wait for the Worker: enough to keep it busy, too few to hold up a poll. */
const WINDOW = 8;

export interface SnapshotOptions {
  readonly connections: Connections;
  readonly events: Events;
  readonly now: Clock;
  /** Milliseconds. */
  readonly timeout: number;
  readonly maxAge: number;
}

/** Lets all calls for one Grid share a query and its snapshot, within one memory budget for all Grids. */
export class SharedSnapshots {
  readonly #options: SnapshotOptions;
  readonly #pulse = new Pulse();
  readonly #turns = new Turns();
  /** The snapshot that a new call for each target gets. */
  readonly #latest = new Map<string, HeldSnapshot>();
  /** Oldest first. */
  readonly #all = new Set<HeldSnapshot>();
  #worker = new WorkerClient();
  #ids = 0;
  #bytes = 0;

  constructor(options: SnapshotOptions) {
    this.#options = options;
  }

  /** A fresh snapshot, or one on its way. The caller must `release` it. */
  acquire(target: GridTarget, fleet: GridFleet): HeldSnapshot {
    let held = this.#latest.get(target.key);
    const age = held?.arrived ? performance.now() - held.arrived.real : -1;
    if (!held || held.fleet !== fleet || age >= this.#options.maxAge || !this.serves(held)) {
      if (held) this.#retire(held);
      held = this.#start(target, fleet);
    }
    held.users++;
    return held;
  }

  /** A query that has started goes on without its callers: KEDA repeats a failed call at once. */
  release(held: HeldSnapshot): void {
    if (--held.users > 0) return;
    if (!held.started) held.abandon.abort();
    if (!held.started || this.#latest.get(held.target.key) !== held) this.#retire(held);
  }

  serves(held: HeldSnapshot): boolean {
    return serves(held, this.#pulse.pauses);
  }

  close(): void {
    for (const { expiry } of this.#all) clearTimeout(expiry);
    this.#pulse.stop();
    this.#worker.stop();
  }

  #start(target: GridTarget, fleet: GridFleet): HeldSnapshot {
    if (this.#worker.stopped) this.#worker = new WorkerClient();
    const held: HeldSnapshot = {
      id: ++this.#ids,
      target,
      fleet,
      worker: this.#worker,
      abandon: new AbortController(),
      ready: Promise.resolve(),
      started: undefined,
      keys: undefined,
      arrived: undefined,
      unusable: false,
      bytes: 0,
      users: 0,
      plan: undefined,
      planning: undefined,
      expiry: undefined,
    };
    this.#latest.set(target.key, held);
    held.ready = this.#turns.run(target, held.abandon.signal, () => this.#query(held));
    // Its callers may all have left by the time that it fails.
    held.ready.catch(() => {});
    return held;
  }

  async #query(held: HeldSnapshot): Promise<void> {
    const { connections, events, timeout, maxAge, now } = this.#options;
    const { id, worker, target, fleet } = held;
    const withSessions = fleet.mixed || fleet.needs.sessions;
    const start = performance.now();
    held.started = { withSessions, pauses: this.#pulse.pauses };
    held.users++;
    this.#all.add(held);
    try {
      const { usable, mixed, skipped, bytes } = await querySnapshot({
        id,
        worker,
        target,
        route: connections.route(target),
        withSessions,
        timeout,
        pulse: this.#pulse,
        keys: () => [...held.keys = fleet.keys()],
        window: () => WINDOW / this.#turns.running,
        onKept: (kept) => this.#charge(held, MIN_BYTES + kept),
      });
      fleet.mixed = mixed;
      held.unusable = !usable;
      held.arrived = { real: performance.now(), at: now() };
      held.expiry = setTimeout(() => this.#retire(held), maxAge);
      events.emit("query", { target, seconds: (held.arrived.real - start) / 1000, bytes, skipped });
    } catch (cause) {
      // A failure is not kept: KEDA repeats a failed call at once, and that deserves a new query.
      this.#retire(held);
      const error = describeFailure(cause, target);
      events.emit("queryFailure", { target, error });
      throw error;
    } finally {
      this.release(held);
    }
  }

  /** Makes room by evicting the oldest snapshots that no call is using. */
  #charge(held: HeldSnapshot, bytes: number): void {
    if (bytes <= held.bytes || !this.#all.has(held)) return;
    this.#bytes += bytes - held.bytes;
    held.bytes = bytes;
    for (const oldest of this.#all) {
      if (this.#bytes <= LIMITS.reused) return;
      if (oldest.users === 0) this.#retire(oldest);
    }
    // The largest gives way, unless it is the scaler's own Grid's.
    const yields = (other: HeldSnapshot): boolean => !other.target.isDefault && other.bytes > held.bytes;
    if (this.#bytes <= LIMITS.keptOfAll || held.target.isDefault || this.#all.values().some(yields)) return;
    const limit = `the limit of ${LIMITS.keptOfAll / MIB} MiB kept of all snapshots`;
    throw new ScalerError(
      "limit",
      `does not fit beside the other Grids in ${limit}; give it a scaler of its own`,
    );
  }

  /** Gives the snapshot to no further call, and frees it unless one is still using it. */
  #retire(held: HeldSnapshot): void {
    if (this.#latest.get(held.target.key) === held) this.#latest.delete(held.target.key);
    clearTimeout(held.expiry);
    if (held.users > 0 || !this.#all.delete(held)) return;
    this.#bytes -= held.bytes;
    held.worker.tell("drop", held.id);
  }
}
