import { EventEmitter } from "node:events";
import type { PoolJson } from "../../workers/messages.ts";
import { afterAnswers } from "../after_answers.ts";
import type { Demand } from "../counting/demand.ts";
import type { ScalerError } from "../base/errors.ts";
import type { GridTarget } from "../grid/target.ts";

/** One trigger of a ScaledJob or ScaledObject. All text is printable. */
export interface Resource {
  /** Tells it from the other triggers of its resource too. */
  readonly id: string;
  readonly namespace: string;
  readonly name: string;
  readonly metricName: string;
}

/** What the server does, for the log, the metrics and the watch on unclaimed requests. */
interface EventMap {
  call: [{ method: string; status: string }];
  /** A trigger with valid metadata asks for its metric. */
  poll: [{ resource: Resource; grid: string; pool: PoolJson }];
  demand: [{ resource: Resource; demand: Demand }];
  pollFailure: [{ resource: Resource; error: ScalerError }];
  query: [{ target: GridTarget; seconds: number; bytes: number; skipped: number }];
  queryFailure: [{ target: GridTarget; error: ScalerError }];
  unclaimed: [{ grid: string; total: number }];
}

/** Listeners hear of events in order, but only after the answers that are ready have left. */
export class Events extends EventEmitter<EventMap> {
  readonly #unheard: (() => void)[] = [];

  report<Name extends keyof EventMap>(name: Name, ...details: EventMap[Name]): void {
    if (this.#unheard.push(() => this.emit(name, ...details as never)) > 1) return;
    afterAnswers(() => this.#unheard.splice(0).forEach((emit) => emit()));
  }
}
