import { ScalerError } from "../base/errors.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { type Capabilities, capabilitiesOf } from "./capabilities.ts";
import { Crowd, type Queued } from "./crowd.ts";

/** What counting needs of one Grid response. */
export interface Snapshot {
  /** With `crowds`, the whole queue. */
  readonly queue: readonly Queued[];
  readonly crowds: readonly Crowd[];
  readonly nodes: readonly GridNode[];
  /** Queued requests that could not be read. */
  readonly skipped: number;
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

/** Unlike requests beyond so many go into crowds, while there are no more than so many of those. */
const MAX_LOOSE = 512;
const MAX_CROWDS = 256;

// What V8 takes for each kept thing, beside its text.
const BYTES_PER_CAPABILITIES = 140;
const BYTES_PER_SLOTS = 60;
const BYTES_PER_NODE = 100;

/** The queue, with each crowd's requests one by one. */
export function* requestsOf({ queue, crowds }: Snapshot): Generator<Queued> {
  yield* queue;
  for (const crowd of crowds) yield* crowd;
}

/** Frees what the snapshot holds outside the heap. It cannot be counted afterwards. */
export function release({ crowds }: Snapshot): void {
  for (const crowd of crowds) crowd.release();
}

/** Collects a snapshot, keeping like capabilities once, and knows how much memory it holds. */
export class SnapshotBuilder {
  bytes = 0;
  readonly #queue = new Map<string, Queued>();
  readonly #crowds = new Map<string, Crowd>();
  readonly #stereotypes = new Map<string, Capabilities>();
  readonly #nodes: GridNode[] = [];
  readonly #slots = new Map<Capabilities, Slots>();
  #skipped = 0;

  /** Gives all the requests so far that are like this one, unless it went into a crowd. */
  addRequest(source: Record<string, unknown>): Queued | undefined {
    const request = capabilitiesOf(source);
    let queued = this.#queue.get(request.members);
    if (!queued) {
      const crowd = this.#queue.size >= MAX_LOOSE ? this.#crowdFor(request) : undefined;
      if (crowd) {
        this.#charge(sizeOf(request.members));
        return void crowd.add(request.members);
      }
      this.#queue.set(request.members, queued = this.#keep(request));
    }
    queued.count++;
    return queued;
  }

  skipRequest(): void {
    this.#skipped++;
  }

  /** The slots with this stereotype on the Node that `addNode` will finish. */
  slots(source: Record<string, unknown>): Slots {
    const read = capabilitiesOf(source);
    const stereotype = this.#stereotypes.getOrInsertComputed(read.members, () => this.#keep(read));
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
    const [queue, crowds] = [[...this.#queue.values()], [...this.#crowds.values()]];
    return { queue, crowds, nodes: this.#nodes, skipped: this.#skipped };
  }

  // A copy: if V8 saw the originals survive, it would put all that are read straight into its old generation.
  #keep({ members, name, version, platform, downloads }: Capabilities): Queued {
    this.#charge(BYTES_PER_CAPABILITIES + sizeOf(members) + name.length + version.length + platform.length);
    return { members, name, version, platform, downloads, count: 0 };
  }

  #crowdFor(request: Capabilities): Crowd | undefined {
    const key = JSON.stringify([request.name, request.version, request.platform, request.downloads]);
    if (this.#crowds.size >= MAX_CROWDS) return this.#crowds.get(key);
    return this.#crowds.getOrInsertComputed(key, () => new Crowd(request));
  }

  #charge(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= LIMITS.kept) return;
    const limit = `the limit of ${LIMITS.kept / MIB} MiB kept of one snapshot`;
    throw new ScalerError("limit", `has more unlike requests and Nodes than fit ${limit}; shorten its queue`);
  }
}

/** One character beyond Latin-1 makes V8 store a whole string in two bytes a character. */
function sizeOf(text: string): number {
  return text.length * (/[\u0100-\uffff]/.test(text) ? 2 : 1);
}
