import { ScalerError } from "../base/errors.ts";
import { KIB, LIMITS, MIB } from "../base/limits.ts";
import { GridFleet } from "./grid_fleet.ts";
import { type Method, Trigger } from "./trigger.ts";

/** Milliseconds after which a silent trigger is forgotten, and with the last of them its Grid. */
const FORGET_AFTER = 3_600_000;
const SWEEP_INTERVAL = 1000;
/** What a trigger is charged at least, for all that is kept beside its metadata. */
const MIN_BYTES = KIB;

/** One of KEDA's calls. */
export interface Call {
  /** Tells resources apart. */
  readonly resource: string;
  /** All of the trigger's metadata that is read, so that an edit gives another key. */
  readonly key: string;
  readonly method: Method;
}

/** A trigger's place in the roster. */
export interface Entry {
  readonly trigger: Trigger;
  /** Undefined for a trigger whose metadata is bad. */
  readonly fleet: GridFleet | undefined;
}

interface Listed extends Entry, Omit<Call, "method"> {
  readonly room: Room;
  readonly bytes: number;
  /** These three number the roster's calls: the trigger's first, the first of its latest poll, and its last. */
  readonly joined: number;
  polled: number;
  heard: number;
}

/** Triggers that share a limit on memory. */
interface Room {
  readonly entries: Set<Listed>;
  bytes: number;
}

/** Who polls the scaler. KEDA announces no edit, pause or deletion, so the roster works them out from its calls. */
export class Roster {
  readonly #warmUp: number;
  readonly #onEdit: (predecessor: Trigger, successor: Trigger) => void;
  readonly #resources = new Map<string, Map<string, Listed>>();
  readonly #fleets = new Map<string, GridFleet>();
  // The scaler's own Grid has a room to itself, so that triggers for other Grids cannot crowd it out.
  readonly #ownRoom: Room = { entries: new Set(), bytes: 0 };
  readonly #otherRoom: Room = { entries: new Set(), bytes: 0 };
  #calls = 0;
  #swept = -Infinity;

  /** @param warmUp Milliseconds in which a new Grid's triggers can be expected to poll. */
  constructor(warmUp: number, onEdit: (predecessor: Trigger, successor: Trigger) => void = () => {}) {
    this.#warmUp = warmUp;
    this.#onEdit = onEdit;
  }

  /**
   * Notes a call. `read` parses its trigger, and runs only for one that is new.
   *
   * @throws {ScalerError} if the trigger, or another of its fleet, is past a limit.
   */
  hear({ resource, key, method }: Call, read: () => Trigger, now: number): Entry {
    this.#sweep(now);
    const entry = this.#resources.get(resource)?.get(key) ?? this.#admit(resource, key, read(), now);
    const { trigger, fleet } = entry;
    entry.heard = ++this.#calls;
    fleet?.setPolling(trigger, true);
    if (trigger.hear(method, now)) this.#startPoll(entry);
    return entry;
  }

  /** All triggers, the silent ones too. */
  entries(now: number): Entry[] {
    this.#sweep(now);
    return [...this.#ownRoom.entries, ...this.#otherRoom.entries];
  }

  fleets(now: number): GridFleet[] {
    this.#sweep(now);
    return [...this.#fleets.values()];
  }

  /**
   * KEDA polls a resource's triggers in turn, so one that misses two polls of another is gone. With two replicas it
   * may also just have gone unheard, so this holds only where one of the two is new.
   */
  #startPoll(entry: Listed): void {
    const siblings = this.#resources.get(entry.resource)!;
    if (siblings.size > 1 && entry.trigger.polls === 2) entry.fleet?.changed();
    for (const other of siblings.values()) {
      const isEdit = other.heard < entry.joined || other.trigger.polls < 2;
      if (!isEdit || other.heard >= entry.polled || other.trigger.calls > 0) continue;
      this.#remove(other);
      this.#onEdit(other.trigger, entry.trigger);
    }
    entry.polled = entry.heard;
  }

  #admit(resource: string, key: string, trigger: Trigger, now: number): Listed {
    const { reading } = trigger;
    const valid = reading instanceof ScalerError ? undefined : reading;
    const room = valid?.target.isDefault ? this.#ownRoom : this.#otherRoom;
    const bytes = Math.max(MIN_BYTES, resource.length + key.length);
    this.#dropOldGrids(resource);
    const refusal = this.#makeRoom(room, bytes, valid && this.#fleets.get(valid.target.fleetKey), now);
    if (refusal) {
      if (!valid) throw reading;
      const error = new ScalerError("limit", `Grid ${valid.target.name} ${refusal}`);
      this.#fleets.get(valid.target.fleetKey)?.refuse(error, now);
      throw error;
    }

    const fleet = valid && this.#fleets.getOrInsertComputed(
      valid.target.fleetKey,
      (key) => new GridFleet(key, valid.target.name, now + this.#warmUp),
    );
    fleet?.triggers.set(trigger, valid!.pool);
    const entry = {
      resource,
      key,
      trigger,
      fleet,
      room,
      bytes,
      joined: this.#calls + 1,
      polled: 0,
      heard: 0,
    };
    this.#resources.getOrInsertComputed(resource, () => new Map()).set(key, entry);
    room.entries.add(entry);
    room.bytes += bytes;
    return entry;
  }

  /** Forgets triggers that hold nothing until a new one fits, or else says which limit it would pass. */
  #makeRoom(room: Room, bytes: number, fleet: GridFleet | undefined, now: number): string | undefined {
    const isFull = (): boolean => fleet !== undefined && fleet.triggers.size >= LIMITS.triggers;
    const isTight = (): boolean => room.bytes + bytes > LIMITS.triggerBytes;
    for (const other of room.entries) {
      if (!isFull() && !isTight()) return undefined;
      const helps = isTight() || other.fleet === fleet;
      if (helps && (!other.fleet || other.trigger.isSilent(now))) this.#remove(other);
    }
    if (isFull()) return `is polled by more than the limit of ${LIMITS.triggers} triggers; delete some`;
    if (!isTight()) return undefined;
    const limit = `the limit of ${LIMITS.triggerBytes / MIB} MiB of triggers, each at least ${
      MIN_BYTES / KIB
    } KiB`;
    return `has a trigger that does not fit in ${limit}; delete some, or give this Grid a scaler of its own`;
  }

  /** A resource that has named many Grids, one poll each, has been edited that often. */
  #dropOldGrids(resource: string): void {
    const siblings = this.#resources.get(resource)?.values().toArray().sort((a, b) => b.heard - a.heard) ??
      [];
    const old = [...Map.groupBy(siblings, ({ fleet }) => fleet).values()].slice(LIMITS.gridsOfResource);
    for (const entry of old.flat()) if (entry.trigger.calls === 0) this.#remove(entry);
  }

  #sweep(now: number): void {
    if (now - this.#swept < SWEEP_INTERVAL) return;
    this.#swept = now;
    for (const entry of [...this.#ownRoom.entries, ...this.#otherRoom.entries]) {
      if (!entry.trigger.isSilent(now)) continue;
      if (now - entry.trigger.lastHeard >= FORGET_AFTER) this.#remove(entry);
      else entry.fleet?.setPolling(entry.trigger, false);
    }
  }

  #remove(entry: Listed): void {
    const { resource, key, trigger, fleet, room } = entry;
    const siblings = this.#resources.get(resource)!;
    siblings.delete(key);
    if (siblings.size === 0) this.#resources.delete(resource);
    room.entries.delete(entry);
    room.bytes -= entry.bytes;
    fleet?.setPolling(trigger, false);
    fleet?.triggers.delete(trigger);
    if (fleet?.triggers.size === 0) this.#fleets.delete(fleet.key);
  }
}
