import { LIMITS } from "../base/limits.ts";
import { Recent } from "../base/recent.ts";
import { describeFailure, type GridError } from "../grid/failures.ts";
import { queryGrid } from "../grid/query.ts";
import type { GridTarget } from "../grid/target.ts";
import { CredentialChecks, type QuerySettings } from "./credential_checks.ts";
import type { Events } from "./events.ts";
import type { GridFleet } from "./grid_fleet.ts";
import { HeldSnapshot, type UsageNeeds } from "./held_snapshot.ts";
import { Pauses } from "./pauses.ts";
import { WorkerClient } from "./worker_client.ts";

/** Chunks that may wait for the Worker. The queries share them equally, so a huge response delays no other. */
const WINDOW = 8;

export interface SnapshotOptions extends QuerySettings {
  readonly events: Events;
  readonly usage?: UsageNeeds | undefined;
}

interface Share {
  readonly key: string;
  /** Whose credentials its query carries. */
  readonly target: GridTarget;
  readonly snapshot: HeldSnapshot;
  /** Gives the time at which the snapshot had been read. */
  readonly arrival: Promise<number>;
  /** It is infinite while the query runs. */
  freshUntil: number;
  callers: number;
  /** Retires it when it is no longer fresh. */
  timer?: ReturnType<typeof setTimeout>;
}

/** Lets the calls of one fleet to one URL share a query and its snapshot. No URL's query waits for another's. */
export class SharedSnapshots {
  readonly #options: SnapshotOptions;
  readonly #pauses = new Pauses();
  readonly #credentials: CredentialChecks;
  /** What a new call of a fleet gets, by the key under which it is shared. */
  readonly #latest = new WeakMap<GridFleet, Map<string, Share>>();
  /** The error of each URL whose last query timed out. */
  readonly #timeouts: Recent<GridError>;
  #worker = new WorkerClient();
  #queries = 0;

  constructor(options: SnapshotOptions) {
    this.#options = options;
    this.#credentials = new CredentialChecks(options);
    this.#timeouts = new Recent(options.now, { capacity: LIMITS.grids });
  }

  /**
   * Runs `work` with a fresh snapshot and the time of its arrival. The Worker holds it until `work` has settled.
   *
   * A call may borrow a snapshot that was asked for with other credentials, but only if the Grid accepts its own.
   *
   * @throws {GridError} if the query fails.
   */
  async use<T>(
    target: GridTarget,
    fleet: GridFleet,
    work: (snapshot: HeldSnapshot, at: number) => Promise<T>,
  ): Promise<T> {
    let key = target.urlKey;
    for (let isFirstTry = true;; isFirstTry = false) {
      const share = this.#shareOf(key, target, fleet);
      // KEDA has one connection for all Grids, and calls that wait for a hung one must not take all of it.
      const timeout = share.callers >= LIMITS.calls / 2 && this.#timeouts.get(target.urlKey);
      if (timeout) throw timeout;
      share.callers++;
      try {
        const isBorrowed = share.target.key !== target.key;
        if (isBorrowed && !await this.#credentials.areAccepted(target)) {
          // A query of its own tells what is wrong.
          key = target.key;
        } else if (!(isBorrowed && isFirstTry && await mayBeLendersFault(share))) {
          return await work(share.snapshot, await share.arrival);
        }
      } finally {
        share.callers--;
        if (fleet.isAbsorbed || this.#sharesOf(fleet).get(share.key) !== share) this.#retire(share);
      }
    }
  }

  nodeBehind(target: GridTarget): Promise<string | undefined> {
    return this.#credentials.nodeBehind(target);
  }

  close(): void {
    this.#pauses.stop();
    this.#worker.stop();
  }

  #sharesOf(fleet: GridFleet): Map<string, Share> {
    return this.#latest.getOrInsertComputed(fleet, () => new Map());
  }

  /** The latest share under this key if it will still do, or else a new one. */
  #shareOf(key: string, target: GridTarget, fleet: GridFleet): Share {
    const { maxAge, usage, now } = this.#options;
    const latest = this.#sharesOf(fleet).get(key);
    if (latest && now() < latest.freshUntil && latest.snapshot.canBePlanned) return latest;
    if (latest) this.#retire(latest);

    if (this.#worker.stopped) this.#worker = new WorkerClient();
    const snapshot = new HeldSnapshot(fleet, this.#worker, this.#pauses, usage);
    const arrival = this.#query(target, snapshot);
    const share: Share = { key, target, snapshot, arrival, freshUntil: Infinity, callers: 0 };
    const retire = (): void => this.#retire(share);
    // A failure is retired at once, because KEDA repeats a failed call and that deserves a new query.
    arrival.then((at) => {
      share.freshUntil = at + maxAge;
      Deno.unrefTimer(share.timer = setTimeout(retire, maxAge));
    }, retire);
    this.#sharesOf(fleet).set(key, share);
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
      this.#timeouts.delete(target.urlKey);
      const seconds = (performance.now() - start) / 1000;
      events.emit("query", { target, seconds, bytes: snapshot.bytes, skipped });
      return now();
    } catch (cause) {
      const error = describeFailure(cause, target);
      if (error.reason === "timeout") this.#timeouts.set(target.urlKey, error);
      else this.#timeouts.delete(target.urlKey);
      events.emit("queryFailure", { target, error });
      throw error;
    } finally {
      this.#queries--;
    }
  }

  /** Gives the snapshot to no further call, and frees it unless a call is still using it. */
  #retire(share: Share): void {
    const shares = this.#sharesOf(share.snapshot.fleet);
    if (shares.get(share.key) === share) shares.delete(share.key);
    // The timer would keep the snapshot's fleet and plan in memory, and after a start each token has its own.
    clearTimeout(share.timer);
    if (share.callers === 0) share.snapshot.drop();
  }
}

/** Whether the query failed in a way that its credentials may have caused. After a timeout no time is left for another. */
function mayBeLendersFault({ arrival }: Share): Promise<boolean> {
  return arrival.then(() => false, ({ reason }: GridError) => reason !== "timeout");
}
