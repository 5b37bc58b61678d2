import type { Poller } from "./poller.ts";

/** Milliseconds that a round of polls takes at least. A ScaledObject is also polled by its HPA, at any moment. */
const SHORTEST_ROUND = 4000;

/** The time in which a Grid may have triggers that the scaler has not heard of. It ends once each has polled twice. */
export class WarmUp {
  readonly #firstHeard = new Map<Poller, number>();
  readonly #heardAgain = new Set<Poller>();
  #until: number;

  /** @param until When it ends at the latest. */
  constructor(until: number) {
    this.#until = until;
  }

  isOver(now: number): boolean {
    return now >= this.#until;
  }

  /** Notes the beginning of a poll. */
  hear(poller: Poller, now: number): void {
    if (now - this.#firstHeard.getOrInsert(poller, now) >= SHORTEST_ROUND) this.#heardAgain.add(poller);
    if (this.#heardAgain.size === this.#firstHeard.size) this.#until = Math.min(this.#until, now);
  }
}
