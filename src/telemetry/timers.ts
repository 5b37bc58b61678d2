import { BLIP, keyOf, MINUTE, type Symptom } from "../diagnosis/symptom.ts";

/** A plan can miss a request, so a symptom ends only when it has gone unseen for so many plans and milliseconds. */
const GAP = { plans: 2, time: 15_000 };
/**
 * A request that a Node keeps refusing is off the queue while it is tried, so only about one plan in three shows it.
 * Such a symptom must be seen this often, and ends when so many plans in a row, or so long a time, have missed it.
 */
const INTERMITTENT = { sightings: 5, plans: 12, time: 5 * MINUTE };

/** Single plans miss these while they last, so they are shown until they have ended. */
const FLICKERING = ["unused-slots", "too-few-nodes"];

/** When a symptom was first and last seen, for one Node if it is about Nodes. */
interface Timer {
  readonly symptom: Symptom;
  readonly since: number;
  readonly last: number;
  readonly lastPlan: number;
  readonly sightings: number;
}

/** Times one Grid's symptoms from one plan to the next. A failed poll makes no plan, and so stops no timer. */
export class Timers {
  readonly #timers = new Map<string, Timer>();
  #plans = 0;
  /** The symptoms that have lasted and have not ended, though the last plan may have missed some. */
  open: Symptom[] = [];

  /** Gives those that have lasted and are there now. */
  advance(symptoms: readonly Symptom[], at: number): Symptom[] {
    const lastPlan = ++this.#plans;
    for (const symptom of symptoms) {
      for (const id of symptom.nodeIds ?? [""]) {
        const key = `${id} ${keyOf(symptom)}`;
        const { since = at, sightings = 0 } = this.#timers.get(key) ?? {};
        this.#timers.set(key, { symptom, since, last: at, lastPlan, sightings: sightings + 1 });
      }
    }
    for (const [key, timer] of this.#timers) if (this.#hasEnded(timer, at)) this.#timers.delete(key);
    const lasted = this.#timers.values().filter(hasLasted).map(({ symptom }) => symptom);
    const open = Map.groupBy(lasted, keyOf);
    this.open = open.values().map((alike) => alike.at(-1)!).toArray();
    const seen = symptoms.filter((each) => open.get(keyOf(each))?.includes(each));
    const seenKeys = new Set(seen.map(keyOf));
    const missed = this.open.filter((each) => FLICKERING.includes(each.type) && !seenKeys.has(keyOf(each)));
    return [...seen, ...missed];
  }

  #hasEnded({ symptom, last, lastPlan }: Timer, at: number): boolean {
    const [plans, time] = [this.#plans - lastPlan, at - last];
    return isIntermittent(symptom)
      ? plans >= INTERMITTENT.plans || time > INTERMITTENT.time
      : plans >= GAP.plans && time > GAP.time;
  }
}

function isIntermittent({ type }: Symptom): boolean {
  return type === "unused-slots";
}

function hasLasted({ symptom, since, last, sightings }: Timer): boolean {
  const isSeenEnough = !isIntermittent(symptom) || sightings >= INTERMITTENT.sightings;
  return isSeenEnough && last - since >= (symptom.mustLast ?? BLIP);
}
