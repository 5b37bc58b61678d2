import type { Demand } from "../src/counting/demand.ts";
import type { Unclaimed } from "../src/counting/unclaimed.ts";
import type { Reason } from "../src/base/errors.ts";

/** A `Pool` as JSON. Text crosses to the Worker faster than an object, and serves as a cache key too. */
export type PoolJson = string;

/** What the Worker does to the snapshot that a request names. */
export interface Operations {
  /** Reads the next chunk of the response, and gives the bytes kept so far. */
  push(snapshot: number, chunk: ArrayBuffer): number;
  /** Ends the response, and gives the number of requests that could not be read. */
  end(snapshot: number): number;
  /** Counts the first pool, and as many of the next as fit in a moment. */
  count(snapshot: number, pools: PoolJson[]): Demand[];
  audit(snapshot: number, pools: [name: string, pool: PoolJson][]): Promise<Unclaimed>;
  drop(snapshot: number): void;
}

/** Each message, either way, is a list of these. */
export type Request = [call: number, operation: keyof Operations, snapshot: number, argument: unknown];

export type Reply = [call: number, value: unknown] | [call: number, message: string, reason: Reason];
