import { ScalerError } from "../base/errors.ts";
import type { Route } from "../grid/connections.ts";
import { queryGrid } from "../grid/query.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Pulse } from "./pulse.ts";
import type { WorkerClient } from "./worker_client.ts";

/** One query, whose response goes to the Worker. */
export interface SnapshotQuery {
  readonly id: number;
  readonly worker: WorkerClient;
  readonly target: GridTarget;
  readonly route: Route;
  readonly withSessions: boolean;
  /** Milliseconds. */
  readonly timeout: number;
  readonly pulse: Pulse;
  /** The further keys to keep. They are asked for as late as can be, when more triggers may have polled. */
  keys(): string[];
  /** How many chunks may wait for the Worker just now. */
  window(): number;
  /** Hears of the bytes kept so far. It ends the query by throwing. */
  onKept(bytes: number): void;
}

export interface QueryResult {
  readonly usable: boolean;
  readonly mixed: boolean;
  readonly skipped: number;
  /** The size of the response. */
  readonly bytes: number;
}

/** @throws {ScalerError} for `describeFailure` to finish. */
export async function querySnapshot(query: SnapshotQuery): Promise<QueryResult> {
  const { id, worker, target, route, withSessions, timeout, pulse } = query;
  const lostBefore = pulse.lost;
  const reading = new Stopwatch();
  let bytes = 0;
  let opened = false;
  const open = (): void => {
    if (!opened) worker.tell("open", id, query.keys());
    opened = true;
  };
  try {
    const result = await queryGrid(target, route, { withSessions, timeout }, {
      window: query.window,
      async push(chunk) {
        open();
        bytes += chunk.byteLength;
        query.onKept(await reading.time(worker.call("push", id, chunk)));
      },
      end() {
        open();
        return reading.time(worker.call("end", id, withSessions));
      },
    });
    return { ...result, bytes };
  } catch (error) {
    const ownTime = Math.max(reading.elapsed, pulse.lost - lostBefore);
    if ((error as ScalerError).reason !== "timeout" || ownTime < timeout / 2) throw error;
    throw outOfTime(worker, "read", timeout);
  }
}

/** The scaler itself was too slow, not the Grid or the network. */
export function outOfTime(worker: WorkerClient, step: "read" | "counted", milliseconds: number): ScalerError {
  const cause = worker.isStuck
    ? "the counting Worker does not answer, and will be replaced"
    : "the scaler was short of CPU, or paused; raise its CPU limit";
  return new ScalerError("overload", `was not ${step} within ${milliseconds} ms: ${cause}`);
}

/** Adds up the time for which at least one promise is pending. */
class Stopwatch {
  #pending = 0;
  #total = 0;
  #since = 0;

  get elapsed(): number {
    return this.#total + (this.#pending > 0 ? performance.now() - this.#since : 0);
  }

  async time<T>(promise: Promise<T>): Promise<T> {
    if (this.#pending++ === 0) this.#since = performance.now();
    try {
      return await promise;
    } finally {
      if (--this.#pending === 0) this.#total += performance.now() - this.#since;
    }
  }
}
