import type { Socket } from "node:net";
import { KIB } from "../base/limits.ts";
import { PORT_LIMITS } from "./limits.ts";

/** Bytes of the objects around a header's name or value. */
const HEADER_TEXT = 64;
const TLS_BUFFERS = 384 * KIB;

/** One connection to a port, and its account. Sizes are in bytes. */
export class Peer {
  readonly address: string;
  /** Undefined once it has closed, so that a poll which outlives it keeps no buffers alive. */
  connection: Socket | undefined;
  /** What its requests are read from: the connection, or the TLS socket on top. */
  stream: Socket | undefined;
  /** All that it is charged for, as last added up. */
  held = 0;
  /** The charge for its open requests. */
  requests = 0;
  /** Input since its requests last grew. The parser may be keeping it, as half a header. */
  unparsed = 0;
  /** Output that it is known to have read. The rest may still be in our buffers, or in the kernel's. */
  confirmed = 0;
  /** How many of KEDA's kinds of call it has made that have succeeded and ended. */
  answered = 0;
  /** How many polls it has in progress. They end by themselves, whatever the peer does. */
  polls = 0;

  constructor(connection: Socket) {
    this.connection = connection;
    this.address = addressOf(connection);
  }

  /** Lower is better. KEDA holds a lot in a burst, but unlike a flood it takes an answer for each call it opens. */
  get burden(): number {
    return this.held / (1 + this.answered);
  }

  /** What the runtime's TLS may hold of its input. Those buffers grow with the input, and never shrink. */
  get tlsBuffers(): number {
    const isSecure = this.stream !== this.connection;
    return isSecure ? Math.min(4 * (this.stream?.bytesRead ?? 0), TLS_BUFFERS) : 0;
  }

  get unconfirmed(): number {
    return Math.max(0, (this.stream?.bytesWritten ?? 0) - this.confirmed);
  }

  /** Brings `held` up to date, and gives its change. */
  addUp(): number {
    const before = this.held;
    this.held = (this.stream?.readableLength ?? 0) + this.unparsed + this.requests + this.unconfirmed +
      this.tlsBuffers;
    return this.held - before;
  }
}

/** As grpc-js names a call's peer. */
export function addressOf({ remoteAddress, remotePort }: Socket): string {
  return `${remoteAddress}:${remotePort}`;
}

/** The charge for an open request, given the names and values of its headers. */
export function requestCost(headers: string[]): number {
  return headers.reduce((sum, text) => sum + HEADER_TEXT + text.length, PORT_LIMITS.request);
}
