import type { Suspicion } from "../diagnosis/finding.ts";

/**
 * Milliseconds for which a suspicion may go unseen and still be the same one. The Grid takes a request off its
 * queue each time that it tries it, so a look can miss a request that waits.
 */
const GAP = 15_000;

interface Span {
  readonly since: number;
  last: number;
}

/** What changed with one look. */
export interface Verdict {
  /** Those that have outlasted their patience. */
  readonly lasting: Suspicion[];
  readonly begun: Suspicion[];
  readonly ended: Suspicion[];
}

/** Times one Grid's suspicions, from one look to the next. It holds only those of the last few looks. */
export class Patience {
  readonly #cases = new Map<string, { witnesses: Map<number | string, Span>; reported?: Suspicion }>();

  /** @param at When what the suspicions rest on was seen. It never goes back. */
  judge(suspicions: readonly Suspicion[], at: number): Verdict {
    const verdict: Verdict = { lasting: [], begun: [], ended: [] };
    for (const suspicion of suspicions) {
      const { key, patience, witnesses = [""] } = suspicion;
      const known = this.#cases.getOrInsertComputed(key, () => ({ witnesses: new Map() }));
      let since = Infinity;
      for (const witness of witnesses) {
        const span = known.witnesses.getOrInsert(witness, { since: at, last: at });
        span.last = at;
        since = Math.min(since, span.since);
      }
      if (at - since < patience) continue;
      verdict.lasting.push(suspicion);
      if (!known.reported) verdict.begun.push(suspicion);
      known.reported = suspicion;
    }

    for (const [key, known] of this.#cases) {
      const { witnesses, reported } = known;
      for (const [witness, { last }] of witnesses) if (at - last > GAP) witnesses.delete(witness);
      if (reported && !witnesses.values().some(({ since, last }) => last - since >= reported.patience)) {
        verdict.ended.push(reported);
        delete known.reported;
      }
      if (witnesses.size === 0) this.#cases.delete(key);
    }
    return verdict;
  }
}
