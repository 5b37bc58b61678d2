import { MINUTE, type Suspicion } from "../diagnosis/finding.ts";

/** Milliseconds for which a suspicion may go unseen and still be the same one, for a look can miss a request. */
const GAP = 15_000;
/**
 * A request that a Node keeps refusing is off the queue while it is tried, so only about one look in three shows it.
 * Such a suspicion must be seen this often, and ends when so many looks in a row, or so long a time, have missed it.
 */
const FLICKER = { sightings: 5, misses: 12, gap: 5 * MINUTE };

/** When one witness was first and last seen. */
interface Span {
  readonly since: number;
  readonly last: number;
  readonly lastLook: number;
  readonly sightings: number;
}

interface Case {
  suspicion: Suspicion;
  readonly spans: Map<number | string, Span>;
  isReported: boolean;
}

/** What one look comes to. */
export interface Verdict {
  /** Those that have outlasted their patience. */
  readonly lasting: Suspicion[];
  readonly begun: Suspicion[];
  readonly ended: Suspicion[];
}

/** Times one Grid's suspicions from one look to the next. It holds only those of the last few looks. */
export class Patience {
  readonly #cases = new Map<string, Case>();
  #looks = 0;

  /** @param at When what the suspicions rest on was seen. It never goes back. */
  judge(suspicions: readonly Suspicion[], at: number): Verdict {
    const lastLook = ++this.#looks;
    const seen = new Set(suspicions.map((suspicion) => {
      const known = this.#cases.getOrInsert(suspicion.key, {
        suspicion,
        spans: new Map(),
        isReported: false,
      });
      known.suspicion = suspicion;
      for (const witness of suspicion.witnesses ?? [""]) {
        const { since = at, sightings = 0 } = known.spans.get(witness) ?? {};
        known.spans.set(witness, { since, last: at, lastLook, sightings: sightings + 1 });
      }
      return known;
    }));

    const verdict: Verdict = { lasting: [], begun: [], ended: [] };
    for (const known of seen.union(new Set(this.#cases.values()))) {
      const { suspicion, spans } = known;
      for (const [witness, span] of spans) if (this.#isOver(suspicion, span, at)) spans.delete(witness);
      if (spans.size === 0) this.#cases.delete(suspicion.key);
      const old = spans.values().filter((span) => hasLasted(suspicion, span)).toArray();
      if (old.some((span) => suspicion.flickers || span.lastLook === lastLook)) {
        verdict.lasting.push(suspicion);
      }
      if (known.isReported !== old.length > 0) verdict[known.isReported ? "ended" : "begun"].push(suspicion);
      known.isReported = old.length > 0;
    }
    return verdict;
  }

  #isOver({ flickers }: Suspicion, { last, lastLook }: Span, at: number): boolean {
    return flickers ? this.#looks - lastLook >= FLICKER.misses || at - last > FLICKER.gap : at - last > GAP;
  }
}

function hasLasted({ patience, flickers }: Suspicion, { since, last, sightings }: Span): boolean {
  return last - since >= patience && (!flickers || sightings >= FLICKER.sightings);
}
