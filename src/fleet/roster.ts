import { ScalerError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { GridTarget } from "../grid/target.ts";
import { GridFleet } from "./grid_fleet.ts";
import { type Call, type Poller, resourceOf } from "./poller.ts";
import type { Access } from "./access.ts";

/** Milliseconds after which a silent trigger is forgotten, and with the last of them its Grid. */
const FORGET_AFTER = 3_600_000;
/** Only so many silent triggers are kept, so that resources which come and go do not fill the memory. */
const MAX_SILENT = 200;
const SWEEP_INTERVAL = 1000;

/** A trigger's place in the roster. */
export interface Entry {
  readonly poller: Poller;
  /** Undefined for a trigger whose metadata is bad. */
  readonly access: Access | undefined;
}

/** Who polls the scaler. KEDA announces no edit, pause or deletion, so the roster works them out from its calls. */
export class Roster {
  readonly #warmUp: number;
  readonly #onEdit: (predecessor: Poller, successor: Poller) => void;
  /** By resource, and then by key. */
  readonly #resources = new Map<string, Map<string, Entry>>();
  /** By the name of their Grid, which is empty for bad triggers. */
  readonly #grids = new Map<string, Set<Entry>>();
  /** By their target's key. */
  readonly #accesses = new Map<string, Access>();
  readonly #fleets = new Set<GridFleet>();
  #swept = -Infinity;

  /** @param warmUp Milliseconds in which all of a Grid's triggers can be expected to poll. */
  constructor(warmUp: number, onEdit: (predecessor: Poller, successor: Poller) => void = () => {}) {
    this.#warmUp = warmUp;
    this.#onEdit = onEdit;
  }

  /**
   * Notes a call. `read` parses its trigger, and runs only for one that is new.
   *
   * @throws {ScalerError} if a new trigger is past a limit.
   */
  hear(call: Call, read: () => Poller, now: number): Entry {
    this.#sweep(now);
    const entry = this.#resources.get(resourceOf(call))?.get(call.key) ?? this.#admit(read(), now);
    const { poller, access } = entry;
    const { beginsPoll, wasSilent } = poller.hear(call.method, now);
    if (!beginsPoll) return entry;
    access?.fleet.hear(poller, wasSilent, this.#warmUp, now);
    for (const other of this.#resources.get(poller.resource)!.values()) {
      if (!poller.replaces(other.poller)) continue;
      this.#remove(other);
      this.#onEdit(other.poller, poller);
    }
    return entry;
  }

  /** Joins the fleet to each other one that has seen one of its Nodes, since both then poll the same Grid. */
  unite(fleet: GridFleet, now: number): void {
    if (this.#fleets.size === 1 || !this.#fleets.has(fleet)) return;
    // A negative id is made up, for a Node that the response gave none.
    const ids = new Set(fleet.knownNodes.filter((id) => id >= 0));
    const [oldest, ...others] = this.#fleets.values().filter(({ knownNodes }) =>
      knownNodes.some((id) => ids.has(id))
    );
    for (const other of others) {
      oldest!.absorb(other, this.#warmUp, now);
      this.#fleets.delete(other);
    }
  }

  /** Whether its URL has another fleet, of a Grid that may have a Node by which to recognise it. */
  mayJoinAnother({ target, fleet }: Access): boolean {
    return this.#accesses.values().some((other) =>
      other.fleet !== fleet && other.target.url.href === target.url.href &&
      (!other.fleet.latest || other.fleet.knownNodes.length > 0)
    );
  }

  /** All triggers, the silent ones too. */
  entries(now: number): Entry[] {
    this.#sweep(now);
    return this.#grids.values().flatMap((entries) => entries).toArray();
  }

  fleets(now: number): GridFleet[] {
    this.#sweep(now);
    return [...this.#fleets];
  }

  #admit(poller: Poller, now: number): Entry {
    const { reading, resource, key } = poller;
    const valid = reading instanceof ScalerError ? undefined : reading;
    if (this.#refusal(valid?.target)) {
      for (const other of this.entries(now)) if (other.poller.isSilent(now)) this.#remove(other);
      const refusal = this.#refusal(valid?.target);
      if (refusal) throw valid ? new ScalerError("limit", `Grid ${valid.target.name} ${refusal}`) : reading;
    }
    const entry = { poller, access: valid && this.#accessTo(valid.target) };
    entry.access?.fleet.add(poller, valid!.trigger, entry.access);
    const siblings = this.#resources.getOrInsert(resource, new Map());
    for (const sibling of siblings.values()) sibling.poller.noteNewSibling();
    siblings.set(key, entry);
    this.#grids.getOrInsert(valid?.target.name ?? "", new Set()).add(entry);
    return entry;
  }

  /** Says which limit one more trigger for this Grid would pass. Other Grids cannot crowd out the scaler's own. */
  #refusal(target: GridTarget | undefined): string | undefined {
    const { size = 0 } = this.#grids.get(target?.name ?? "") ?? {};
    if (size >= LIMITS.triggers) {
      return `is polled by more than the limit of ${LIMITS.triggers} triggers; delete some`;
    }
    if (size > 0 || !target || target.isDefault || this.#grids.size < LIMITS.grids) return undefined;
    return `is past the limit of ${LIMITS.grids} Grids; give it a scaler of its own`;
  }

  /** A new access has a fleet of its own until it is seen to lead to a known Grid. */
  #accessTo(target: GridTarget): Access {
    return this.#accesses.getOrInsertComputed(target.key, () => {
      const alike = this.#accesses.values().find((other) => other.target.fleetKey === target.fleetKey);
      const fleet = alike?.fleet ?? new GridFleet(target.name);
      this.#fleets.add(fleet);
      return { target, fleet, failure: undefined };
    });
  }

  #sweep(now: number): void {
    if (now - this.#swept < SWEEP_INTERVAL) return;
    this.#swept = now;
    const silent = this.entries(now).filter(({ poller }) => poller.isSilent(now))
      .sort((a, b) => b.poller.lastHeard - a.poller.lastHeard);
    silent.forEach((entry, newer) => {
      if (newer >= MAX_SILENT || now - entry.poller.lastHeard >= FORGET_AFTER) this.#remove(entry);
      else entry.access?.fleet.setPolling(entry.poller, false);
    });
    // Otherwise each URL that was ever polled would keep a whole plan for an hour.
    for (const fleet of this.#fleets) if (fleet.state(now).is === "silent") fleet.latest?.dropKinds();
  }

  #remove(entry: Entry): void {
    const { poller, poller: { resource, key }, access } = entry;
    const [siblings, name] = [this.#resources.get(resource)!, access?.target.name ?? ""];
    siblings.delete(key);
    if (siblings.size === 0) this.#resources.delete(resource);
    this.#grids.get(name)!.delete(entry);
    if (this.#grids.get(name)!.size === 0) this.#grids.delete(name);
    if (!access) return;
    const { fleet, target } = access;
    fleet.remove(poller);
    if (!fleet.accesses.values().some((other) => other === access)) this.#accesses.delete(target.key);
    if (fleet.triggers.size === 0) this.#fleets.delete(fleet);
  }
}
