import { ScalerError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { type Capabilities, capabilitiesOf, membersOf } from "./capabilities.ts";

/** What counting needs of one Grid response. */
export interface Snapshot {
  readonly queue: readonly Queued[];
  readonly nodes: readonly GridNode[];
  /** Queued requests that could not be read. */
  readonly skipped: number;
}

/** Queued requests that matching cannot tell apart. */
export interface Queued {
  readonly capabilities: Capabilities;
  count: number;
}

export interface GridNode {
  readonly up: boolean;
  readonly maxSession: number;
  readonly sessionCount: number;
  readonly slots: readonly Slots[];
}

/** One Node's slots of one stereotype. */
export interface Slots {
  readonly stereotype: Capabilities;
  total: number;
  busy: number;
}

// What V8 takes for each kept thing, beside its text.
const BYTES_PER_CAPABILITIES = 180;
const BYTES_PER_SLOTS = 60;
const BYTES_PER_NODE = 120;

/** Collects a snapshot, keeping like capabilities once, and knows how much memory it holds. */
export class SnapshotBuilder {
  bytes = 0;
  readonly #queue = new Map<string, Queued>();
  readonly #stereotypes = new Map<string, Capabilities>();
  readonly #nodes: GridNode[] = [];
  readonly #slots = new Map<Capabilities, Slots>();
  #skipped = 0;

  addRequest(source: Record<string, unknown>): void {
    const members = membersOf(source);
    const queued = this.#queue.get(members);
    if (queued) queued.count++;
    else this.#queue.set(members, { capabilities: this.#keep(source, members), count: 1 });
  }

  skipRequest(): void {
    this.#skipped++;
  }

  /** The slots with this stereotype on the Node that `addNode` will finish. */
  slots(source: Record<string, unknown>): Slots {
    const members = membersOf(source);
    const stereotype = this.#stereotypes.getOrInsertComputed(members, () => this.#keep(source, members));
    return this.#slots.getOrInsertComputed(stereotype, () => {
      this.#charge(BYTES_PER_SLOTS);
      return { stereotype, total: 0, busy: 0 };
    });
  }

  addNode(status: string, maxSession: number, sessionCount: number): void {
    this.#charge(BYTES_PER_NODE);
    const slots = [...this.#slots.values()];
    this.#nodes.push({ up: status.toUpperCase() === "UP", maxSession, sessionCount, slots });
    this.#slots.clear();
  }

  build(): Snapshot {
    return { queue: [...this.#queue.values()], nodes: this.#nodes, skipped: this.#skipped };
  }

  #keep(source: Record<string, unknown>, members: string): Capabilities {
    const kept = capabilitiesOf(source, members);
    const characters = members.length + kept.name.length + kept.version.length + kept.platform.length;
    // One character beyond Latin-1 makes V8 store a whole string in two bytes a character.
    this.#charge(BYTES_PER_CAPABILITIES + characters * (/[\u0100-\uffff]/.test(members) ? 2 : 1));
    return kept;
  }

  #charge(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= LIMITS.kept) return;
    const limit = `the limit of ${LIMITS.kept / MIB} MiB kept of one snapshot`;
    throw new ScalerError("limit", `has more unlike requests and Nodes than fit ${limit}; shorten its queue`);
  }
}
