/** Milliseconds between two readings of the clock. */
const TICK = 250;
/** Milliseconds without a tick that count as a pause. */
const PAUSE = 1500;

/** Counts the times that the process was frozen or suspended, or got no CPU. */
export class Pauses {
  readonly #timer = setInterval(() => this.count(), TICK);
  // This is the wall clock, because the monotonic one stands still while a machine is suspended.
  #lastTick = Date.now();
  #count = 0;

  count(): number {
    const now = Date.now();
    if (now - this.#lastTick > PAUSE) this.#count++;
    this.#lastTick = now;
    return this.#count;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
