import { setImmediate as nextTurn } from "node:timers/promises";
import { asScalerError, ScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";
import type { Clock } from "../base/recent.ts";
import { badTrigger } from "../diagnosis/grid/failures.ts";
import { type Finding, worded } from "../diagnosis/finding.ts";
import { keyOf, merged, type Symptom } from "../diagnosis/symptom.ts";
import { FINDING_TYPES } from "../diagnosis/types.ts";
import type { Events } from "../fleet/events.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Roster } from "../fleet/roster.ts";
import { FleetWatch, type Verdict } from "./fleet_watch.ts";
import { nameOf } from "./notes.ts";

/** Milliseconds between two diagnoses of a Grid, unless somebody asks for its findings. */
const INTERVAL = 5000;
/** The field of a log line that holds a finding's subject. */
const SUBJECT_FIELDS = { request: "requests", Node: "nodes", trigger: "triggers" };

/** Keeps the findings of a running scaler, and logs each when it begins and when it ends. It never queries a Grid. */
export class Watch {
  readonly startedAt: number;
  readonly #roster: Roster;
  readonly #now: Clock;
  readonly #shownKey: string | undefined;
  readonly #watches = new WeakMap<GridFleet, FleetWatch>();
  /** The findings whose beginning is in the log, by their keys. */
  readonly #logged = new WeakMap<GridFleet, Map<string, Symptom>>();
  /** When all triggers fall silent there are no calls to prompt a diagnosis. */
  readonly #timer = setInterval(() => this.#prompt(), INTERVAL);
  #nextRound = -Infinity;

  /** @param shownKey The one capability whose values findings may show. */
  constructor(events: Events, roster: Roster, now: Clock, shownKey?: string) {
    events.on("outcome", () => this.#prompt());
    this.#roster = roster;
    this.#now = now;
    this.#shownKey = shownKey;
    this.startedAt = now();
    Deno.unrefTimer(this.#timer);
  }

  /** Asking again costs little until the Grid has been read again. */
  verdictOn(fleet: GridFleet, ofBadTriggers: Finding[]): Verdict {
    return this.#watches.getOrInsertComputed(fleet, () => new FleetWatch(fleet, this.#shownKey))
      .verdict(this.#now(), ofBadTriggers.flatMap(({ triggers }) => triggers));
  }

  /** Bad triggers have no fleet. */
  ofBadTriggers(): Finding[] {
    const now = this.#now();
    const found = this.#roster.entries(now).flatMap(({ poller, poller: { reading } }) =>
      reading instanceof ScalerError && !poller.isSilent(now) && !poller.isSuperseded
        ? badTrigger(nameOf(poller), reading.message)
        : []
    );
    return merged(found).map((symptom) => worded(symptom));
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#nextRound = Infinity;
  }

  /** Each Grid gets a turn of the event loop to itself, and the call that prompted the round is answered first. */
  async #prompt(): Promise<void> {
    if (this.#now() < this.#nextRound) return;
    this.#nextRound = this.#now() + INTERVAL;
    await nextTurn();
    const ofBadTriggers = this.ofBadTriggers();
    for (const fleet of this.#roster.fleets(this.#now())) {
      await nextTurn();
      try {
        this.verdictOn(fleet, ofBadTriggers);
        this.#logChanges(fleet);
      } catch (error) {
        // A fault in the diagnosis must not end the process that KEDA depends on.
        log.error("diagnosis failed", { grid: fleet.name, error: asScalerError(error).message });
      }
    }
  }

  /** A finding's message is its type's heading. */
  #logChanges(fleet: GridFleet): void {
    const [grid, before] = [fleet.name, this.#logged.get(fleet)];
    const symptoms = this.#watches.get(fleet)!.open(this.#now());
    const open = new Map(symptoms.map((symptom) => [keyOf(symptom), symptom]));
    this.#logged.set(fleet, open);
    for (const [key, symptom] of open) {
      if (before?.has(key)) continue;
      const { type, effect, count, subject, problem, fix } = worded(symptom, this.#shownKey);
      const { heading, unit } = FINDING_TYPES[type];
      const message = heading[0]!.toLowerCase() + heading.slice(1);
      log.warn(message, { grid, [SUBJECT_FIELDS[unit]]: subject, count, problem, fix, type, effect });
    }
    for (const [key, symptom] of before ?? []) {
      if (open.has(key)) continue;
      const { type, subject } = worded(symptom, this.#shownKey);
      log.info("finding has cleared", { grid, [SUBJECT_FIELDS[FINDING_TYPES[type].unit]]: subject, type });
    }
  }
}
