import { LIMITS } from "../base/limits.ts";
import { Recent } from "../base/recent.ts";
import type { GridTarget } from "../grid/target.ts";

interface Lane {
  free: number;
  /** First come, first served. */
  readonly waiting: Set<() => void>;
}

/**
 * Makes queries wait their turn. The scaler's own Grid has a lane to itself, and so have the Grids that timed out last
 * time, so that neither a crowd of Grids nor a few hung ones can keep a healthy one waiting.
 */
export class Turns {
  readonly #own: Lane = { free: LIMITS.queries.own, waiting: new Set() };
  readonly #healthy: Lane = { free: LIMITS.queries.healthy, waiting: new Set() };
  readonly #hung: Lane = { free: LIMITS.queries.hung, waiting: new Set() };
  readonly #timedOut = new Recent<true>(() => performance.now(), { capacity: 2048 });
  #running = 0;

  get running(): number {
    return this.#running;
  }

  /** Runs the query in its turn, unless the signal is aborted before that. */
  async run<T>(target: GridTarget, signal: AbortSignal, query: () => Promise<T>): Promise<T> {
    const { name, isDefault } = target;
    const lane = isDefault ? this.#own : this.#timedOut.get(name) ? this.#hung : this.#healthy;
    if (lane.free > 0) lane.free--;
    else await turnIn(lane, signal);
    this.#running++;
    try {
      const result = await query();
      this.#timedOut.delete(name);
      return result;
    } catch (error) {
      if ((error as { reason?: string }).reason === "timeout") this.#timedOut.set(name, true);
      throw error;
    } finally {
      this.#running--;
      const [next] = lane.waiting;
      if (next) next();
      else lane.free++;
    }
  }
}

function turnIn({ waiting }: Lane, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const begin = (): void => (waiting.delete(begin), resolve());
    waiting.add(begin);
    signal.addEventListener("abort", () => waiting.delete(begin) && reject(signal.reason));
  });
}
