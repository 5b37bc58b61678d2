import type { Fleet, Plan } from "../counting/plan.ts";
import type { SessionField, Sink } from "../grid/query.ts";
import type { GridFleet } from "./grid_fleet.ts";
import type { Pauses } from "./pauses.ts";
import type { WorkerClient } from "./worker_client.ts";

/** What the accounts of waits and use need of each snapshot. Left out, they need nothing. */
export interface UsageNeeds {
  /** The capability by whose value session time is added up. */
  readonly tag: string | undefined;
}

let lastId = 0;

/** The main thread's handle on one snapshot in the Worker, from the start of its query until it is dropped. */
export class HeldSnapshot {
  readonly fleet: GridFleet;
  /** What its query asks of each session. */
  readonly sessionFields: SessionField[] = [];
  /** The size of the response so far. */
  bytes = 0;
  readonly #id = ++lastId;
  readonly #worker: WorkerClient;
  readonly #pauses: Pauses;
  readonly #pausesAtStart: number;
  readonly #usageTag: string | undefined;
  /** The extra keys that are kept of its requests. Undefined until the response begins. */
  #keys: ReadonlySet<string> | undefined;
  #isUsable = true;

  constructor(fleet: GridFleet, worker: WorkerClient, pauses: Pauses, usage: UsageNeeds | undefined) {
    this.fleet = fleet;
    this.#usageTag = usage?.tag;
    if (usage || fleet.needs.sessions) this.sessionFields.push("id");
    if (fleet.mixed) this.sessionFields.push("slot");
    if (usage?.tag) this.sessionFields.push("capabilities");
    this.#worker = worker;
    this.#pauses = pauses;
    this.#pausesAtStart = pauses.count();
  }

  /** What a Grid said before a pause of the process is old, however lately it was read. */
  get predatesPause(): boolean {
    return this.#pauses.count() !== this.#pausesAtStart;
  }

  /** Whether it holds, or will hold, all that its fleet needs now. */
  get canBePlanned(): boolean {
    const { sessions, keys } = this.fleet.needs;
    return this.#isUsable && !this.#worker.stopped && !this.predatesPause &&
      (!sessions || this.sessionFields.includes("id")) && (!this.#keys || keys.isSubsetOf(this.#keys));
  }

  /** Takes the Grid's response to the Worker. Its result is the number of requests that could not be read. */
  sink(window: () => number): Sink<number> {
    return {
      window,
      push: (chunk) => {
        this.#open();
        this.bytes += chunk.byteLength;
        return this.#worker.call("push", this.#id, chunk);
      },
      end: async () => {
        this.#open();
        const withSlots = this.sessionFields.includes("slot");
        const { usable, mixed, skipped } = await this.#worker.call("end", this.#id, withSlots);
        this.fleet.mixed = mixed;
        this.#isUsable = usable;
        return skipped;
      },
    };
  }

  plan(fleet: Fleet, now: number): Promise<Plan> {
    return this.#worker.call("plan", this.#id, { fleet, now });
  }

  drop(): void {
    this.#worker.tell("drop", this.#id);
  }

  /** The keys are chosen only when the response begins, because more triggers may have polled by then. */
  #open(): void {
    if (this.#keys) return;
    this.#keys = this.fleet.keys();
    this.#worker.tell("open", this.#id, { keys: [...this.#keys], usageTag: this.#usageTag });
  }
}
