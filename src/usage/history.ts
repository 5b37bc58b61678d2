const MINUTE = 60_000;
export const MINUTES = 60;
/** What a chart draws: a pool's requests, its busy Nodes, and those together with the idle ones. */
export const LINES = ["waiting", "inUse", "nodes"] as const;
export type Line = typeof LINES[number];

/** A cell holds its count plus one, so that 0 can stand for a minute of which nothing is known. */
const HIGHEST = 0xffff;

/** A pool's highest counts in each minute of the last hour, in 360 bytes. */
export class History {
  /** A ring of minutes, each with a cell for each line. */
  readonly #cells = new Uint16Array(MINUTES * LINES.length);
  #latest = -Infinity;

  /** @param at Milliseconds, no earlier than those of the call before. */
  add(at: number, counts: Record<Line, number>): void {
    const minute = Math.floor(at / MINUTE);
    for (let old = Math.max(this.#latest, minute - MINUTES) + 1; old <= minute; old++) {
      this.#cells.fill(0, cellOf(old), cellOf(old) + LINES.length);
    }
    this.#latest = minute;
    LINES.forEach((line, i) => {
      const cell = cellOf(minute) + i;
      this.#cells[cell] = Math.max(this.#cells[cell]!, Math.min(counts[line] + 1, HIGHEST));
    });
  }

  /** One count for each minute, the present one last; null where nothing is known. */
  read(now: number): Record<Line, (number | null)[]> {
    return {
      waiting: this.#line("waiting", now),
      inUse: this.#line("inUse", now),
      nodes: this.#line("nodes", now),
    };
  }

  #line(line: Line, now: number): (number | null)[] {
    const counts: (number | null)[] = Array(MINUTES).fill(null);
    const first = Math.floor(now / MINUTE) - MINUTES + 1;
    const offset = LINES.indexOf(line);
    for (let minute = first; minute <= this.#latest; minute++) {
      const cell = this.#cells[cellOf(minute) + offset]!;
      if (cell > 0) counts[minute - first] = cell - 1;
    }
    return counts;
  }
}

/** The minutes before the clock began are negative. */
function cellOf(minute: number): number {
  return (minute % MINUTES + MINUTES) % MINUTES * LINES.length;
}
