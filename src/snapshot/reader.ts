import { KIB, LIMITS } from "../base/limits.ts";
import { JsonScanner } from "./json_scanner.ts";
import { ResponseVisitor, unreadableNode } from "./response.ts";
import type { Snapshot } from "../counting/snapshot.ts";
import { SnapshotBuilder } from "./builder.ts";

/** Bytes decoded at a time. Text any longer would outlive V8's young generation, and pile up in the old one. */
const SLICE = 16 * KIB;

/**
 * Turns a Grid's response into a snapshot, chunk by chunk. Both methods throw a `ScalerError` for
 * anything but a whole snapshot; its message completes a sentence that starts with the Grid's name, except
 * that for the reason `graphql` it is the Grid's own words.
 */
export class SnapshotReader {
  readonly #decoder = new TextDecoder();
  readonly #builder: SnapshotBuilder;
  readonly #visitor: ResponseVisitor;
  readonly #scanner: JsonScanner;

  /**
   * @param fleetKeys The extra keys of requests that the fleet can read. The snapshot serves no other fleet.
   * @param usageTag The capability whose value is kept of each session.
   */
  constructor(fleetKeys: Iterable<string>, usageTag?: string) {
    this.#builder = new SnapshotBuilder(fleetKeys);
    this.#visitor = new ResponseVisitor(this.#builder, usageTag);
    this.#scanner = new JsonScanner(this.#visitor, LIMITS.nesting);
  }

  /** Some Node has slots of several stereotypes, so that the Grid must be asked for its sessions' slots too. */
  get mixed(): boolean {
    return this.#builder.mixed;
  }

  /** A Node with several stereotypes is busy, and the response does not say in which slots. */
  get lacksSessions(): boolean {
    return this.#builder.lacksSessions;
  }

  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at += SLICE) {
      this.#scanner.push(this.#decoder.decode(chunk.subarray(at, at + SLICE), { stream: true }));
    }
  }

  end(): Snapshot {
    this.#scanner.push(this.#decoder.decode());
    this.#scanner.end();
    this.#visitor.end();
    if (this.#builder.lacksSessions) throw unreadableNode("sessions");
    return this.#builder.build();
  }
}
