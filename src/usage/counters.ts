/** The last hour is kept in slices of five minutes, so it reaches back between 55 and 60. */
const SLICE = 300_000;
const SLICES = 12;

/** A row of counters that know their totals, and how much of those came in the last hour. */
export class Counters {
  readonly totals: number[];
  /** A ring of slices, each with a cell for each counter. */
  readonly #cells: Float32Array;
  /** The time of the last addition. Like all times here it is milliseconds, and never negative. */
  lastAdded = 0;

  constructor(counters: number) {
    this.totals = Array(counters).fill(0);
    this.#cells = new Float32Array(SLICES * counters);
  }

  /** @param at No earlier than in the call before. */
  add(counter: number, amount: number, at: number): void {
    const [slice, width] = [sliceOf(at), this.totals.length];
    for (let old = Math.max(sliceOf(this.lastAdded), slice - SLICES) + 1; old <= slice; old++) {
      this.#cells.fill(0, old % SLICES * width, (old % SLICES + 1) * width);
    }
    this.lastAdded = at;
    this.#cells[slice % SLICES * width + counter]! += amount;
    this.totals[counter]! += amount;
  }

  lastHour(now: number): number[] {
    const sums = this.totals.map(() => 0);
    for (let slice = Math.max(0, sliceOf(now) - SLICES + 1); slice <= sliceOf(this.lastAdded); slice++) {
      for (const i of sums.keys()) sums[i]! += this.#cells[slice % SLICES * sums.length + i]!;
    }
    return sums;
  }
}

function sliceOf(time: number): number {
  return Math.floor(time / SLICE);
}
