const TICK = 250;
/** Milliseconds without a tick that count as a pause. */
const PAUSE = 1500;

/** Notices when the process does not get to run: because it is short of CPU, or was frozen or suspended. */
export class Pulse {
  readonly #timer = setInterval(() => this.#beat(), TICK);
  // The wall clock, because the monotonic one stands still while a machine is suspended.
  #last = Date.now();
  #lost = 0;
  #pauses = 0;

  /** The milliseconds, in all, for which the process was kept waiting. */
  get lost(): number {
    this.#beat();
    return this.#lost;
  }

  /** How often it has been paused. What a Grid said before a pause is old, however lately it was read. */
  get pauses(): number {
    this.#beat();
    return this.#pauses;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #beat(): void {
    const gap = Date.now() - this.#last;
    this.#last += gap;
    this.#lost += Math.max(0, gap - TICK);
    if (gap > PAUSE) this.#pauses++;
  }
}
