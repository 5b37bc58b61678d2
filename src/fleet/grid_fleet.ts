import type { ScalerError } from "../base/errors.ts";
import { keysOf, type Trigger } from "../counting/match/trigger.ts";
import type { Fleet, Plan } from "../counting/plan.ts";
import { FleetPlan, type PolledPool } from "./fleet_plan.ts";
import type { Poller } from "./poller.ts";
import type { PoolRecord } from "./pool_record.ts";
import type { Access } from "./access.ts";
import { WarmUp } from "./warm_up.ts";

/** How a Grid stands. Its numbers are fit to show only while it is warming up or current. */
export type GridState =
  | { readonly is: "warming-up"; readonly plan: FleetPlan | undefined }
  | { readonly is: "current"; readonly plan: FleetPlan }
  | { readonly is: "failing"; readonly error: ScalerError; readonly plan?: undefined }
  | { readonly is: "silent"; readonly plan?: undefined };

/** What a snapshot must hold for the triggers that are polling. */
export interface Contents {
  /** The extra keys of requests that the triggers read. */
  readonly keys: ReadonlySet<string>;
  /** `auto` measures the pace of tests by their sessions' ids. */
  readonly sessions: boolean;
}

/** The triggers that poll one Grid, by whatever URL and credentials, and what is remembered of their pools. */
export class GridFleet {
  /** The URL by which the Grid was first asked, without credentials or query. */
  readonly name: string;
  /** All its triggers, the silent ones too, and how each asks the Grid. */
  readonly triggers = new Map<Poller, Trigger>();
  readonly accesses = new Map<Poller, Access>();
  /** By resource. */
  readonly records = new Map<string, PoolRecord>();
  /** The last snapshot had a Node with several stereotypes. */
  mixed = false;
  /** The last plan, however old. */
  latest: FleetPlan | undefined;
  /** A Node that the Grid named before the first plan. */
  firstNode: number | undefined;
  /** Another fleet has taken over its triggers, so no further call comes to this one. */
  isAbsorbed = false;
  readonly #polling = new Set<Poller>();
  /** The resources that were edited, or came back from silence, since their record last advanced. */
  readonly #renewed = new Set<string>();
  /** For each URL, the Nodes of its last snapshot. */
  readonly #nodeIds = new Map<string, readonly number[]>();
  /** Undefined once it is over. */
  #warmUp: WarmUp | undefined = new WarmUp(Infinity);
  #version = 0;
  #needs: Contents | undefined;

  constructor(name: string) {
    this.name = name;
  }

  /** The Nodes that show which Grid this is. */
  get knownNodes(): readonly number[] {
    return this.latest?.plan.nodeIds ?? (this.firstNode === undefined ? [] : [this.firstNode]);
  }

  /** A Grid that refuses one trigger's credentials and accepts another's is not failing: see {@link failures}. */
  state(now: number): GridState {
    const callers = this.#callers(now);
    const first = callers.next().value;
    if (!first) return { is: "silent" };
    const [plan, error] = [this.latest, this.accesses.get(first)!.failure];
    if (error && callers.every((poller) => this.accesses.get(poller)!.failure)) {
      return { is: "failing", error };
    }
    return plan && !plan.warmingUp ? { is: "current", plan } : { is: "warming-up", plan };
  }

  /** The triggers that get an error instead of a number, grouped by its message. */
  failures(now: number): { error: ScalerError; pollers: Poller[] }[] {
    const errorOf = (poller: Poller): ScalerError | undefined => this.accesses.get(poller)!.failure;
    return Map.groupBy(this.#callers(now).filter(errorOf), (poller) => errorOf(poller)!.message).values()
      .map((pollers) => ({ error: errorOf(pollers[0]!)!, pollers })).toArray();
  }

  /** Grows whenever the same snapshot would get another plan. */
  version(now: number): number {
    if (this.#warmUp?.isOver(now)) {
      this.#warmUp = undefined;
      this.#change();
    }
    return this.#version;
  }

  add(poller: Poller, trigger: Trigger, access: Access): void {
    this.triggers.set(poller, trigger);
    this.accesses.set(poller, access);
  }

  remove(poller: Poller): void {
    const { href } = this.accesses.get(poller)!.target.url;
    this.setPolling(poller, false);
    this.triggers.delete(poller);
    this.accesses.delete(poller);
    if (!this.accesses.values().some(({ target }) => target.url.href === href)) this.#nodeIds.delete(href);
    if (this.triggers.keys().some(({ resource }) => resource === poller.resource)) return;
    this.records.delete(poller.resource);
    this.#renewed.delete(poller.resource);
  }

  /** Takes over the triggers and records of another fleet, which has turned out to poll the same Grid. */
  absorb(other: GridFleet, warmUp: number, now: number): void {
    other.isAbsorbed = true;
    for (const [resource, record] of other.records) this.records.getOrInsert(resource, record);
    for (const [href, ids] of other.#nodeIds) this.#nodeIds.getOrInsert(href, ids);
    for (const [poller, access] of other.accesses) {
      access.fleet = this;
      this.add(poller, other.triggers.get(poller)!, access);
    }
    if (this.#isDeserted(now)) this.#warmUp = new WarmUp(now + warmUp);
    for (const poller of other.#polling) {
      this.#warmUp?.hear(poller, now);
      this.setPolling(poller, true);
    }
  }

  /** Notes the beginning of a poll. When all triggers have been silent, some may be slow to return. */
  hear(poller: Poller, wasSilent: boolean, warmUp: number, now: number): void {
    if (wasSilent) {
      this.setPolling(poller, false);
      this.#renewed.add(poller.resource);
      if (this.#isDeserted(now)) this.#warmUp = new WarmUp(now + warmUp);
    }
    this.#warmUp?.hear(poller, now);
    this.setPolling(poller, true);
  }

  setPolling(poller: Poller, isPolling: boolean): void {
    if (isPolling === this.#polling.has(poller)) return;
    if (isPolling) this.#polling.add(poller);
    else this.#polling.delete(poller);
    this.#change();
  }

  get needs(): Contents {
    if (this.#needs) return this.#needs;
    const triggers = [...this.#polling].map((poller) => this.triggers.get(poller)!);
    const sessions = triggers.some(({ spareNodes }) => spareNodes === "auto");
    return this.#needs = { keys: new Set(triggers.flatMap(keysOf)), sessions };
  }

  /** The extra keys to keep of requests: those of all triggers, and of the stereotypes that are remembered. */
  keys(): Set<string> {
    const stereotypes = this.records.values().flatMap(({ plan }) => plan.past.seen?.stereotypes ?? []);
    return new Set([
      ...this.triggers.values().flatMap(keysOf),
      ...stereotypes.flatMap(({ extras }) => extras.keys()),
    ]);
  }

  /**
   * Has a plan made for the triggers that are polling, and advances the pools' records by it.
   *
   * A pool's record advances only by snapshots of a URL that the pool itself polls. So if one of two URLs is later
   * pointed at another Grid, the pools of the first remember nothing of that Grid.
   *
   * @param access How the snapshot was asked for.
   * @param at When the snapshot arrived.
   */
  async plan(
    access: Access,
    at: number,
    now: number,
    make: (fleet: Fleet, now: number) => Plan | Promise<Plan>,
  ): Promise<FleetPlan> {
    const { href } = access.target.url;
    const [version, warmingUp, pools] = [this.version(now), this.#warmUp !== undefined, this.#pools()];
    const [nodeIds, wasFailing] = [this.#nodeIds.get(href), access.failure !== undefined];
    // The pasts are added only for the planning, or each plan would keep those of the plan before in memory.
    const withPasts = pools.map(({ pool, pollers }) => ({
      ...pool,
      past: this.records.get(pollers[0]!.resource)?.plan.past,
    }));
    const fleet = { pools: withPasts, warmingUp, nodeIds, wasFailing };
    const made = new FleetPlan({ plan: await make(fleet, at), pools, at, warmingUp, wasFailing, version });
    // A plan of an older snapshot may be overtaken.
    if (this.latest && at < this.latest.at) return made;
    pools.forEach(({ pool, pollers }, i) => {
      if (!pollers.some((poller) => this.accesses.get(poller)?.target.url.href === href)) return;
      const { resource } = pollers[0]!;
      const plan = made.plan.pools[i]!;
      this.records.getOrInsert(resource, { plan }).plan = plan;
      if (pool.isRenewed) this.#renewed.delete(resource);
    });
    this.#nodeIds.set(href, made.plan.nodeIds);
    return this.latest = made;
  }

  #pools(): PolledPool[] {
    return [...Map.groupBy(this.#polling, ({ resource }) => resource)].map(([resource, pollers]) => {
      const { namespace, name, interval } = pollers[0]!;
      const triggers = pollers.map((poller) => this.triggers.get(poller)!);
      return {
        pool: { namespace, name, triggers, interval, isRenewed: this.#renewed.has(resource) },
        pollers,
      };
    });
  }

  /** The triggers that KEDA is still polling, as far as can be told. */
  #callers(now: number): IteratorObject<Poller, undefined> {
    return this.#polling.values().filter((poller) => !poller.isSilent(now) && !poller.isSuperseded);
  }

  #isDeserted(now: number): boolean {
    return this.#polling.values().every((poller) => poller.isSilent(now));
  }

  #change(): void {
    this.#version++;
    this.#needs = undefined;
  }
}
