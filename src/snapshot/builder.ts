import { ScalerError } from "../base/errors.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { printable } from "../base/text.ts";
import {
  arePlainlyAlike,
  type Capabilities,
  capabilitiesOf,
  identityOf,
  isExtra,
  isPlatformVersion,
} from "../counting/match/capabilities.ts";
import type { GridNode, Requests, Slots, Snapshot } from "../counting/snapshot.ts";
import { hash, UNMATCHABLE } from "../counting/match/values.ts";

/** docker-selenium's images put the pod's name in both. */
const HOSTNAME = "container:hostname";
export const CONTAINER_NAME = "se:containerName";
/** The id of a session whose browser is still starting. */
const STARTING = "reserved";
/** The longest name of a Kubernetes object. */
const POD_NAME_LENGTH = 253;
/** Characters kept of a usage tag's value. */
const TAG_LENGTH = 64;

// What V8 takes for each kept thing, beside its text.
const BYTES_PER_CAPABILITIES = 400;
const BYTES_PER_SLOTS = 60;
const BYTES_PER_NODE = 200;
const BYTES_PER_ENTRY = 8;
const BYTES_PER_TAG = 60;

/** The fields of a Node that are not embedded JSON. */
export interface NodeFields {
  readonly id: string | undefined;
  readonly status: string;
  readonly maxSession: number;
  readonly sessionCount: number;
  /** Undefined if the response leaves its sessions out. */
  readonly sessionIds: readonly string[] | undefined;
}

/**
 * Collects a snapshot, and knows how much memory it holds. Of a request it keeps only the keys that can decide a
 * match, which are those that some trigger or stereotype has. So the requests of a test run become one kind.
 */
export class SnapshotBuilder {
  /** Some Node has slots of several stereotypes, so only its sessions can tell which are busy. */
  mixed = false;
  /** A Node with several stereotypes is busy, and the response does not say in which slots. */
  lacksSessions = false;
  readonly #fleetKeys: ReadonlySet<string>;
  readonly #stereotypeKeys = new Set<string>();
  readonly #requests = new Map<string, Requests>();
  readonly #queue: Requests[] = [];
  readonly #stereotypes = new Map<string, Capabilities>();
  readonly #nodes: GridNode[] = [];
  readonly #tags = new Map<number, string>();
  /** The slots of the Node that is being read, by their stereotype. */
  #slots = new Map<Capabilities, Slots>();
  #pod = "";
  #bytes = 0;
  #skipped = 0;
  #hasAllNodes = false;

  /** @param fleetKeys The extra keys that the fleet's triggers, and the Nodes that it remembers, have. */
  constructor(fleetKeys: Iterable<string>) {
    this.#fleetKeys = new Set(fleetKeys);
  }

  addRequest(source: Record<string, unknown>): void {
    const capabilities = capabilitiesOf(source, this.#decidesForRequest);
    const last = this.#queue.at(-1);
    // A test run's requests come one after the other, and comparing two is quicker than looking one up.
    const requests = last && arePlainlyAlike(last.capabilities, capabilities)
      ? last
      : this.#kindOf(capabilities);
    requests.count++;
    this.#charge(BYTES_PER_ENTRY);
    this.#queue.push(requests);
  }

  skipRequest(): void {
    this.#skipped++;
  }

  /** The slots with this stereotype on the Node that `addNode` will finish. */
  slots(source: Record<string, unknown>): Slots {
    const pod = source[CONTAINER_NAME] || source[HOSTNAME];
    if (typeof pod === "string" && pod.length <= POD_NAME_LENGTH) this.#pod ||= pod;
    // No other Node can run a request for this host, so it needs no match. That leaves a pool's Nodes alike.
    if (source[HOSTNAME] && !this.#fleetKeys.has(HOSTNAME)) source[HOSTNAME] = UNMATCHABLE;

    const read = capabilitiesOf(source, this.#decidesForSlot);
    const identity = identityOf(read);
    let stereotype = this.#stereotypes.get(identity);
    if (!stereotype) {
      this.#stereotypes.set(identity, stereotype = this.#keep(read, identity));
      for (const key of read.extras.keys()) this.#stereotypeKeys.add(key);
    }
    if (!this.#slots.has(stereotype)) this.#charge(BYTES_PER_SLOTS);
    return this.#slots.getOrInsert(stereotype, { stereotype, total: 0, busy: 0 });
  }

  addNode({ id, status, maxSession, sessionCount, sessionIds }: NodeFields): void {
    const [slots, pod] = [[...this.#slots.values()], this.#pod];
    this.#charge(BYTES_PER_NODE + pod.length + (sessionIds?.length ?? 0) * BYTES_PER_ENTRY);
    this.mixed ||= slots.length > 1;
    const namesSlots = sessionIds?.length === 0 || slots.some(({ busy }) => busy > 0);
    this.lacksSessions ||= !namesSlots && slots.length > 1 && sessionCount > 0;
    if (!namesSlots && slots.length === 1) slots[0]!.busy = sessionCount;
    const state = status.toLowerCase();
    this.#nodes.push({
      id: id === undefined ? -1 - hash(pod || `${this.#nodes.length}`) : hash(id),
      pod,
      status: state === "up" ? "up" : state === "draining" ? "draining" : "down",
      maxSession,
      sessionCount,
      slots,
      sessions: sessionIds?.length ? sessionIds.filter((id) => id !== STARTING).map(hash) : undefined,
    });
    this.#slots = new Map();
    this.#pod = "";
  }

  /** Keeps a session's value of the usage tag, if that is text, a number or a boolean. */
  tagSession(id: string, value: unknown): void {
    if (!["string", "number", "boolean"].includes(typeof value)) return;
    const tag = printable(String(value).trim(), TAG_LENGTH);
    this.#charge(BYTES_PER_TAG + 2 * tag.length);
    if (tag !== "") this.#tags.set(hash(id), tag);
  }

  endNodes(): void {
    this.#hasAllNodes = true;
  }

  build(): Snapshot {
    return {
      requests: [...this.#requests.values()],
      queue: this.#queue,
      nodes: this.#nodes,
      skipped: this.#skipped,
      tags: this.#tags,
    };
  }

  #kindOf(capabilities: Capabilities): Requests {
    const identity = identityOf(capabilities);
    return this.#requests.getOrInsertComputed(
      identity,
      () => ({ capabilities: this.#keep(capabilities, identity), count: 0 }),
    );
  }

  readonly #decidesForSlot = (key: string): boolean => isExtra(key) || this.#fleetKeys.has(key);

  // The Grid lists its Nodes first, but a saved response may not.
  readonly #decidesForRequest = (key: string): boolean =>
    this.#hasAllNodes
      ? this.#fleetKeys.has(key) || this.#stereotypeKeys.has(key) || isPlatformVersion(key)
      : this.#decidesForSlot(key);

  // It keeps a copy. If V8 saw the originals survive, it would put all that are read straight into its old generation.
  #keep(capabilities: Capabilities, identity: string): Capabilities {
    // Its text is held twice, and V8 may take two bytes for a character.
    this.#charge(BYTES_PER_CAPABILITIES + identity.length * (/[\u0100-\uffff]/.test(identity) ? 4 : 2));
    return { ...capabilities };
  }

  #charge(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= LIMITS.snapshot) return;
    const limit = `the limit of ${LIMITS.snapshot / MIB} MiB kept of one snapshot`;
    throw new ScalerError("limit", `has more unlike requests and Nodes than fit ${limit}; shorten its queue`);
  }
}
