import { ScalerError } from "../base/errors.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { failingGrid, stoppedPolling } from "../diagnosis/failures.ts";
import { merged, type Suspicion, total } from "../diagnosis/finding.ts";
import type { Scene } from "../diagnosis/scene.ts";
import type { FleetPlan, GridFleet } from "../fleet/grid_fleet.ts";
import type { Reading, Trigger } from "../fleet/trigger.ts";
import { Patience, type Verdict } from "./patience.ts";

/** The kinds of request that a running scaler explains. Each is compared with every pool, on the main thread. */
const MAX_KINDS = 10;

export function nameOf({ label }: Trigger): string {
  return `${label.namespace}/${label.name}`;
}

/** Gathers what the diagnosis needs of one fleet, and holds back what has not lasted. */
export class FleetWatch {
  readonly #fleet: GridFleet;
  // What a plan shows has lasted only until that plan's snapshot, and a failure or a silence until now.
  readonly #ofPlans = new Patience();
  readonly #ofCalls = new Patience();
  readonly #unasked = new WeakMap<Trigger, number>();
  #judged: { plan: FleetPlan; lasting: Suspicion[] } | undefined;

  constructor(fleet: GridFleet) {
    this.#fleet = fleet;
  }

  look(now: number): Verdict {
    const { latest, triggers } = this.#fleet;
    const polling = [...triggers.keys()].filter((trigger) => this.#fleet.isPolling(trigger));
    const failures = this.#failures(polling, now);
    const ofCalls = this.#ofCalls.judge(merged(polling.length > 0 ? failures : this.#deserted(now)), now);
    // During the warm-up a part of the fleet would pass for the whole, and an old plan says nothing of now.
    const failing = total(failures.map(({ finding }) => finding));
    const ofPlans = latest && !latest.warmingUp && failing < polling.length
      ? this.#judge(latest, now)
      : this.#lapse(latest, now);
    return {
      lasting: [...ofCalls.lasting, ...ofPlans.lasting],
      begun: [...ofCalls.begun, ...ofPlans.begun],
      ended: [...ofCalls.ended, ...ofPlans.ended],
    };
  }

  #judge(plan: FleetPlan, now: number): Verdict {
    if (this.#judged?.plan === plan) return { lasting: this.#judged.lasting, begun: [], ended: [] };
    const verdict = this.#ofPlans.judge(diagnose(this.#sceneOf(plan, now)), plan.at);
    this.#judged = { plan, lasting: verdict.lasting };
    return verdict;
  }

  /** Time in which the Grid was not seen must not count towards any patience. */
  #lapse(plan: FleetPlan | undefined, now: number): Verdict {
    this.#judged = plan && { plan, lasting: [] };
    return { ...this.#ofPlans.judge([], now), lasting: [] };
  }

  #sceneOf({ plan, pools }: FleetPlan, now: number): Scene {
    const { triggers } = this.#fleet;
    return {
      plan,
      pools: [...pools].map(([trigger, plan]) => {
        if (!plan.memory.arrivals || !this.#unasked.has(trigger)) {
          this.#unasked.set(trigger, plan.census.ready);
        }
        return {
          name: nameOf(trigger),
          pool: validReading(trigger).pool,
          plan,
          unasked: this.#unasked.get(trigger)!,
        };
      }),
      silent: [...triggers].filter(([trigger]) => !pools.has(trigger) && trigger.isSilent(now)).map((
        [trigger, pool],
      ) => ({ name: nameOf(trigger), pool, memory: trigger.memory, silence: now - trigger.lastHeard })),
      unreadBrowsers: new Set(),
      watched: true,
      maxKinds: MAX_KINDS,
    };
  }

  /** Triggers that ask the Grid in the same way share the fate of the one that asked last. */
  #failures(polling: Trigger[], now: number): Suspicion[] {
    const refusal = this.#fleet.refusal(now);
    const ways = Map.groupBy(polling, (trigger) => validReading(trigger).target.unsafeSsl);
    return [...ways.values()].flatMap((alike) => {
      const last = alike.reduce((a, b) => b.outcome && (!a.outcome || b.lastHeard >= a.lastHeard) ? b : a);
      const error = refusal ?? last.outcome;
      return error instanceof ScalerError ? failingGrid(alike.map(nameOf), error) : [];
    });
  }

  /** With no poll there is no snapshot, so only the last answers tell whether anything was left waiting. */
  #deserted(now: number): Suspicion[] {
    return [...this.#fleet.latest?.pools ?? []].flatMap(([trigger, { demand }]) =>
      demand.newNodes > 0
        ? stoppedPolling(
          { name: nameOf(trigger), silence: now - trigger.lastHeard },
          demand.claimed - demand.placed,
          false,
        )
        : []
    );
  }
}

/** A fleet has only triggers whose metadata could be read. */
function validReading({ reading }: Trigger): Exclude<Reading, ScalerError> {
  return reading as Exclude<Reading, ScalerError>;
}
