import type { Capabilities } from "./match/capabilities.ts";

/** What counting needs of one Grid response. */
export interface Snapshot {
  /** Each kind of queued request once, the longest waiting first. */
  readonly requests: readonly Requests[];
  /** The whole queue, in its order. */
  readonly queue: readonly Requests[];
  readonly nodes: readonly GridNode[];
  /** Queued requests that could not be read. */
  readonly skipped: number;
  /** Each session's value of the usage tag, by the hash of the session's id. */
  readonly tags?: ReadonlyMap<number, string> | undefined;
}

/** Queued requests that differ in nothing that can decide a match. */
export interface Requests {
  readonly capabilities: Capabilities;
  count: number;
}

export interface GridNode {
  /** A hash of its id. In a response that has no ids it is negative, and goes by its pod's name or its place. */
  readonly id: number;
  /** Its pod's name, or empty. */
  readonly pod: string;
  readonly status: "up" | "draining" | "down";
  readonly maxSession: number;
  readonly sessionCount: number;
  readonly slots: readonly Slots[];
  /** Hashes of the ids of its sessions, less those that are still starting. Undefined if the response has none. */
  readonly sessions: readonly number[] | undefined;
}

/** One Node's slots of one stereotype. Like stereotypes are one object. */
export interface Slots {
  readonly stereotype: Capabilities;
  total: number;
  busy: number;
}
