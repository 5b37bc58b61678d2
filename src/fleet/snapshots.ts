import { LIMITS } from "../base/limits.ts";
import { type Clock, Recent } from "../base/recent.ts";
import type { Connections } from "../grid/connections.ts";
import { describeFailure, type GridError } from "../grid/failures.ts";
import { queryGrid } from "../grid/query.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Events } from "./events.ts";
import type { GridFleet } from "./grid_fleet.ts";
import { HeldSnapshot, type UsageNeeds } from "./held_snapshot.ts";
import { Pauses } from "./pauses.ts";
import { WorkerClient } from "./worker_client.ts";

/** Chunks that may wait for the Worker. The queries share them equally, so a huge response delays no other. */
const WINDOW = 8;

export interface SnapshotOptions {
  readonly connections: Connections;
  readonly events: Events;
  readonly now: Clock;
  /** Milliseconds. */
  readonly timeout: number;
  readonly maxAge: number;
  readonly usage?: UsageNeeds | undefined;
}

interface Share {
  readonly snapshot: HeldSnapshot;
  /** Gives the time at which the snapshot had been read. */
  readonly arrival: Promise<number>;
  /** It is infinite while the query runs. */
  freshUntil: number;
  callers: number;
}

/** Lets the calls for one Grid share a query and its snapshot. No Grid's query waits for another's. */
export class SharedSnapshots {
  readonly #options: SnapshotOptions;
  readonly #pauses = new Pauses();
  /** What a new call gets, by its target's key. */
  readonly #latest = new Map<string, Share>();
  /** The error of each target whose last query timed out. */
  readonly #timeouts: Recent<GridError>;
  #worker = new WorkerClient();
  #queries = 0;

  constructor(options: SnapshotOptions) {
    this.#options = options;
    this.#timeouts = new Recent(options.now, { capacity: LIMITS.grids });
  }

  /**
   * Runs `work` with a fresh snapshot and the time of its arrival. The Worker holds it until `work` has settled.
   *
   * @throws {GridError} if the query fails.
   */
  async use<T>(
    target: GridTarget,
    fleet: GridFleet,
    work: (snapshot: HeldSnapshot, at: number) => Promise<T>,
  ): Promise<T> {
    let share = this.#latest.get(target.key);
    if (
      share?.snapshot.fleet !== fleet || this.#options.now() >= share.freshUntil ||
      !share.snapshot.canBePlanned
    ) {
      if (share) this.#retire(target, share);
      this.#latest.set(target.key, share = this.#start(target, fleet));
    }
    // KEDA has one connection for all Grids, and calls that wait for a hung one must not take all of it.
    const timeout = share.callers >= LIMITS.calls / 2 && this.#timeouts.get(target.key);
    if (timeout) throw timeout;
    share.callers++;
    try {
      return await work(share.snapshot, await share.arrival);
    } finally {
      share.callers--;
      if (this.#latest.get(target.key) !== share) this.#retire(target, share);
    }
  }

  close(): void {
    this.#pauses.stop();
    this.#worker.stop();
  }

  #start(target: GridTarget, fleet: GridFleet): Share {
    const { maxAge, usage } = this.#options;
    if (this.#worker.stopped) this.#worker = new WorkerClient();
    const snapshot = new HeldSnapshot(fleet, this.#worker, this.#pauses, usage);
    const share = { snapshot, arrival: this.#query(target, snapshot), freshUntil: Infinity, callers: 0 };
    const retire = (): void => this.#retire(target, share);
    // A failure is retired at once, because KEDA repeats a failed call and that deserves a new query.
    share.arrival.then((at) => {
      share.freshUntil = at + maxAge;
      Deno.unrefTimer(setTimeout(retire, maxAge));
    }, retire);
    return share;
  }

  async #query(target: GridTarget, snapshot: HeldSnapshot): Promise<number> {
    const { connections, events, timeout, now } = this.#options;
    const start = performance.now();
    this.#queries++;
    try {
      const options = { sessions: snapshot.sessionFields, timeout };
      const sink = snapshot.sink(() => WINDOW / this.#queries);
      const skipped = await queryGrid(target, connections.route(target), options, sink);
      this.#timeouts.delete(target.key);
      const seconds = (performance.now() - start) / 1000;
      events.emit("query", { target, seconds, bytes: snapshot.bytes, skipped });
      return now();
    } catch (cause) {
      const error = describeFailure(cause, target);
      if (error.reason === "timeout") this.#timeouts.set(target.key, error);
      else this.#timeouts.delete(target.key);
      events.emit("queryFailure", { target, error });
      throw error;
    } finally {
      this.#queries--;
    }
  }

  /** Gives the snapshot to no further call, and frees it unless a call is still using it. */
  #retire(target: GridTarget, share: Share): void {
    if (this.#latest.get(target.key) === share) this.#latest.delete(target.key);
    if (share.callers === 0) share.snapshot.drop();
  }
}
