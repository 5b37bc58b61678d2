import { offerOf } from "../counting/offer/offers.ts";
import { type Finding, worded } from "../diagnosis/finding.ts";
import { diagnose } from "../diagnosis/grid/diagnose.ts";
import { failedPoll, stoppedPolling } from "../diagnosis/grid/failures.ts";
import { plannedTriggers, type Scene } from "../diagnosis/grid/scene.ts";
import type { Symptom } from "../diagnosis/symptom.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Poller } from "../fleet/poller.ts";
import { isBreak, type Mark, nameOf, type Note, notesOf } from "./notes.ts";
import { Timers } from "./timers.ts";

/** The kinds of request that a running scaler explains. Each is compared with every pool, on the main thread. */
const MAX_KINDS = 10;

/** What there is to say of one Grid. */
export interface Verdict {
  readonly findings: Finding[];
  readonly notes: Note[];
}

/** Diagnoses each plan of one fleet once, and holds back what has not lasted. */
export class FleetWatch {
  readonly #fleet: GridFleet;
  readonly #shownKey: string | undefined;
  readonly #timers = new Timers();
  readonly #unasked = new WeakMap<Poller, number>();
  readonly #diagnosed = new WeakSet<FleetPlan>();
  #last: { mark: Mark; findings: Finding[] } | undefined;
  #lastBreak = -Infinity;

  /** @param shownKey The one capability whose values findings may show. */
  constructor(fleet: GridFleet, shownKey: string | undefined) {
    this.#fleet = fleet;
    this.#shownKey = shownKey;
  }

  /** @param badTriggers The names of those that are polling with bad metadata. */
  verdict(now: number, badTriggers: string[]): Verdict {
    const state = this.#fleet.state(now);
    const note = (text: string): Note[] => [{ text, triggers: [] }];
    const failures = this.#fleet.failures(now)
      .map(({ error, pollers }) => worded(failedPoll([...new Set(pollers.map(nameOf))], error)));
    if (state.is === "failing") return { findings: failures, notes: [] };
    if (state.is === "warming-up") {
      return { findings: failures, notes: note("The scaler is still learning which triggers there are.") };
    }
    if (state.is === "silent") {
      const notes = note(
        `Nothing polls ${this.#fleet.name}: its pools are paused or deleted, or KEDA is down.`,
      );
      return { findings: this.#leftWaiting(now).map((symptom) => worded(symptom)), notes };
    }

    const { plan } = state;
    if (!this.#diagnosed.has(plan)) {
      const mark = { at: plan.at, version: plan.version, unclaimed: plan.plan.unclaimed };
      if (!this.#last || isBreak(this.#last.mark, mark)) this.#lastBreak = plan.at;
      const lasting = this.#timers.advance(diagnose(this.#sceneOf(plan, badTriggers, now)), plan.at);
      this.#last = { mark, findings: lasting.map((symptom) => worded(symptom, this.#shownKey)) };
      this.#diagnosed.add(plan);
    }
    const { findings } = this.#last!;
    return { findings: [...failures, ...findings], notes: notesOf(plan, findings, this.#lastBreak, now) };
  }

  /** What has become a finding, and is not known to have ended. A failed poll is not among them. */
  open(now: number): Symptom[] {
    const { open } = this.#timers;
    return this.#fleet.state(now).is === "silent" ? [...open, ...this.#leftWaiting(now)] : open;
  }

  #sceneOf({ plan, pools, at }: FleetPlan, badTriggers: string[], now: number): Scene {
    const named = pools.map(({ pool, pollers }, place) =>
      pollers.map((poller, i) => {
        const { past, census } = plan.pools[place]!;
        if (past.deliveries.lastAsked === -Infinity) this.#unasked.delete(poller);
        const unasked = this.#unasked.getOrInsert(poller, census.ready);
        return { name: nameOf(poller), trigger: pool.triggers[i]!, unasked, lastPoll: poller.lastHeard };
      })
    );
    const { triggers, records } = this.#fleet;
    const silent = [...triggers].filter(([poller]) => poller.isSilent(now)).map(([poller, trigger]) => ({
      name: nameOf(poller),
      trigger,
      offer: offerOf(trigger, records.get(poller.resource)?.plan.past.seen),
      silence: now - poller.lastHeard,
    }));
    const planned = plannedTriggers(plan, pools.map(({ pool }) => pool), named);
    return { ...planned, watched: { at, silent, badTriggers }, maxKinds: MAX_KINDS };
  }

  /** With no poll there is no snapshot, so only the last plan tells whether anything was left waiting. */
  #leftWaiting(now: number): Symptom[] {
    const { latest, triggers } = this.#fleet;
    return [...triggers.keys()].flatMap((poller) => {
      const { claimed = 0, placed = 0 } = latest?.partOf(poller) ? latest.demandOf(poller, now) : {};
      const silent = { name: nameOf(poller), silence: now - poller.lastHeard };
      return claimed > placed ? stoppedPolling(silent, claimed - placed) : [];
    });
  }
}
