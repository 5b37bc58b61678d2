import type { Reason } from "../src/base/errors.ts";
import type { Fleet, Plan } from "../src/counting/plan.ts";

/** What the Worker does to the snapshot that a request names. */
export interface Operations {
  /** Starts on a response, keeping these extra keys of its requests, and this one of its sessions. */
  open(snapshot: number, kept: { keys: string[]; usageTag: string | undefined }): void;
  /** Reads the next chunk of the response. */
  push(snapshot: number, chunk: ArrayBuffer): void;
  /** Ends the response. If it was asked for without the sessions' slots and cannot do without them, it is not `usable`. */
  end(snapshot: number, withSlots: boolean): { usable: boolean; mixed: boolean; skipped: number };
  plan(snapshot: number, input: { fleet: Fleet; now: number }): Plan;
  drop(snapshot: number): void;
}

/** A message to the Worker is a list of requests, and its answer is a list of replies. */
export type Request = [call: number, operation: keyof Operations, snapshot: number, argument: unknown];

export type Reply = [call: number, value: unknown] | [call: number, message: string, reason: Reason];
