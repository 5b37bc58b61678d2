import { asScalerError, ScalerError, within } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import { hash } from "../counting/match/values.ts";
import type { Demand } from "../counting/size/number.ts";
import type { GridTarget } from "../grid/target.ts";
import type { Events } from "./events.ts";
import type { FleetPlan } from "./fleet_plan.ts";
import type { GridFleet } from "./grid_fleet.ts";
import type { HeldSnapshot } from "./held_snapshot.ts";
import type { Poller } from "./poller.ts";
import type { Entry, Roster } from "./roster.ts";
import type { Access } from "./access.ts";

/** What the planner needs of a snapshot. */
export type Plannable = Pick<HeldSnapshot, "fleet" | "canBePlanned" | "predatesPause" | "plan">;

export interface SnapshotSource {
  /** Runs `work` with a fresh snapshot, and the time at which that arrived. */
  use<T>(
    target: GridTarget,
    fleet: GridFleet,
    work: (snapshot: Plannable, at: number) => Promise<T>,
  ): Promise<T>;
  /** The id of a Node of the Grid that these credentials lead to, if one can be had. */
  nodeBehind(target: GridTarget): Promise<string | undefined>;
}

export interface PlannerOptions {
  readonly snapshots: SnapshotSource;
  readonly roster: Roster;
  readonly events: Events;
  readonly now: Clock;
  /** Milliseconds for a whole call. KEDA sets none, and one hung call stops that resource from scaling. */
  readonly deadline: number;
}

/** Answers each trigger from its fleet's plan, which is made once for a snapshot, and again if the fleet changes. */
export class Planner {
  readonly #options: PlannerOptions;
  /** Each snapshot's latest plan, which may still be in the making. */
  readonly #plans = new WeakMap<Plannable, Promise<FleetPlan>>();

  constructor(options: PlannerOptions) {
    this.#options = options;
  }

  /** @throws {ScalerError} */
  async demand({ poller, access }: Entry): Promise<Demand> {
    const { events, now } = this.#options;
    const outcome = access ? await this.#outcomeOf(poller, access) : poller.reading as ScalerError;
    const previous = poller.outcome;
    poller.answer(outcome, now());
    events.emit("outcome", { poller, previous });
    if (outcome instanceof ScalerError) throw outcome;
    return outcome;
  }

  async #outcomeOf(poller: Poller, access: Access): Promise<Demand | ScalerError> {
    const { deadline, now } = this.#options;
    const overdue = Promise.withResolvers<never>();
    const timer = setTimeout(() => overdue.reject(overload(access.target, deadline)), deadline);
    try {
      if (!access.fleet.latest) await (access.search ??= this.#findFleet(access));
      // A snapshot may turn out to lack what the fleet needs, and then another is asked for.
      for (;;) {
        const plan = await Promise.race([this.#planFor(access), overdue.promise]);
        if (!plan) continue;
        access.failure = undefined;
        return plan.demandOf(poller, now());
      }
    } catch (error) {
      return access.failure = asScalerError(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** After a start, each token of one Grid would otherwise have a whole snapshot read, and many would time out. */
  async #findFleet(access: Access): Promise<void> {
    const { snapshots, roster, now } = this.#options;
    if (!roster.mayJoinAnother(access)) return;
    const id = await snapshots.nodeBehind(access.target).catch((timeout) => {
      access.search = undefined;
      throw timeout;
    });
    if (id === undefined) return;
    access.fleet.firstNode = hash(id);
    roster.unite(access.fleet, now());
  }

  /** A plan for the fleet as it is now or later, or undefined if the snapshot cannot give one. */
  #planFor(access: Access): Promise<FleetPlan | undefined> {
    const { snapshots, now } = this.#options;
    const version = access.fleet.version(now());
    return snapshots.use(access.target, access.fleet, async (snapshot, at) => {
      for (;;) {
        const planning = this.#plans.get(snapshot);
        const plan = planning && await planning;
        if (plan && plan.version >= version) return snapshot.predatesPause ? undefined : plan;
        if (!snapshot.canBePlanned) return undefined;
        // Of the calls that waited for an outdated plan, only the first starts the next.
        if (this.#plans.get(snapshot) === planning) {
          this.#plans.set(snapshot, this.#makePlan(snapshot, access, at));
        }
      }
    });
  }

  async #makePlan(snapshot: Plannable, access: Access, at: number): Promise<FleetPlan> {
    const { roster, events, now } = this.#options;
    const { fleet } = snapshot;
    const plan = await fleet.plan(access, at, now(), (pools, at) => snapshot.plan(pools, at)).catch(
      (error) => {
        this.#plans.delete(snapshot);
        throw within(`Grid ${access.target.name}`, error);
      },
    );
    if (plan === access.fleet.latest) events.emit("plan", { fleet, plan });
    roster.unite(fleet, now());
    return plan;
  }
}

function overload({ name }: GridTarget, deadline: number): ScalerError {
  const advice = "raise the scaler's CPU limit, or --grid-http-timeout";
  return new ScalerError("overload", `Grid ${name} was not counted within ${deadline} ms; ${advice}`);
}
