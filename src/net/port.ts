// Keeps the peers of a listening port from taking the scaler's memory, or all of its time. A port has one budget.
// Its peers are served in short turns and charged for what they make the scaler hold, and while the sum of the
// charges is too high the worst peer is closed.
import type { Socket } from "node:net";
import process from "node:process";
import { log } from "../base/log.ts";
import { collectIfShort, noteFlood } from "../runtime/garbage.ts";
import { afterIdling } from "../runtime/idling.ts";
import { Arrivals } from "./arrivals.ts";
import { PORT_LIMITS } from "./limits.ts";
import { Peer } from "./peer.ts";

/**
 * Bytes of input that are parsed in one go. A parser turns a few bytes into a whole request before that can be
 * charged, so the size of a slice bounds how far the budget is overrun.
 */
const SLICE = 2048;
/** Milliseconds that a turn may read for. Probes get in between the turns. */
const TURN_TIME = { least: 10, most: 100 };
/** A peer that holds no more than this, as a probe does, is never closed for the sake of memory. */
const LIGHT = PORT_LIMITS.held / PORT_LIMITS.connections / 4;
/** A peer that holds more than this is not read while it has polls in progress, since they will make room. */
const HEAVY = PORT_LIMITS.held * 2 / 3;
/** A port that holds more than this has more than a few polls and probes open. */
const BUSY = PORT_LIMITS.held / 24;
/** Milliseconds between two TLS connections. Each may fill its buffers before it can be charged for them. */
const TLS_GAP = 25;
/** Milliseconds between two warnings. */
const QUIET_TIME = 60_000;

export class Port {
  readonly #name: string;
  readonly #serve: (connection: Socket, peer: Peer) => void;
  /** By address, the oldest first. */
  readonly #peers = new Map<string, Peer>();
  readonly #arrivals: Arrivals;
  /** Peers whose input waits to be read, the longest wait first. */
  readonly #backlog = new Set<Peer>();
  #held = 0;
  #turnIsDue = false;
  #warnedAt = -Infinity;

  /** @param serve Gives a connection that has been let in to its server. It must lead to a call of `pace`. */
  constructor(name: string, serve: (connection: Socket, peer: Peer) => void, isSecure = false) {
    this.#arrivals = new Arrivals((connection) => this.#admit(connection), isSecure ? TLS_GAP : 0);
    this.#name = name;
    this.#serve = serve;
  }

  /** Takes a new connection, from a listener with `pauseOnConnect`. */
  accept(connection: Socket): void {
    this.#arrivals.add(connection);
  }

  /** Undefined once the connection has closed. */
  peerAt(address: string): Peer | undefined {
    return this.#peers.get(address);
  }

  /** Takes over the reading of a socket, whose parser then gets its `data` events in slices. */
  pace(peer: Peer, stream: Socket): void {
    if (!peer.connection) return;
    peer.stream = stream;
    stream.on("drain", () => this.wake(peer)).on("readable", () => {
      // A call to a quiet port does not wait for a turn, and nor does the end of the input.
      if (!this.#turnIsDue || stream.readableLength === 0) this.#readSlice(peer);
      else this.wake(peer);
      this.charge(peer, 0);
    });
  }

  /** Gives a turn to a peer that has input left, such as one that was made to wait. */
  wake(peer: Peer): void {
    if (peer.stream?.readableLength) this.#backlog.add(peer);
    this.#scheduleTurn(setImmediate);
  }

  /** Adds to the charge for a peer's requests, or takes from it, and brings the port back within its budget. */
  charge(peer: Peer, bytes: number): void {
    if (!peer.connection) return;
    peer.requests += bytes;
    if (bytes > 0) peer.unparsed = 0;
    this.#held += peer.addUp();
    while (this.#held > PORT_LIMITS.held) {
      const suspects = this.#peers.values().filter(({ held }) => held > LIGHT);
      // Of peers that are about as bad, such as the readers of one page, the oldest has had the longest to finish.
      this.evict(least(suspects, ({ burden }) => -Math.round(Math.log2(burden))), "memory");
    }
    if (bytes < 0 && peer.stream?.readableLength) this.wake(peer);
  }

  /** Closes a peer that has passed this limit. */
  evict(peer: Peer, limit: string): void {
    if (!peer.connection) return;
    this.#arrivals.slowDown(peer.connection.remoteAddress, peer.held);
    noteFlood(peer.tlsBuffers);
    if (performance.now() - this.#warnedAt > QUIET_TIME) {
      this.#warnedAt = performance.now();
      log.warn("closing connections that overload a port", { port: this.#name, limit, peer: peer.address });
    }
    // A reset, unlike a close, also frees what the kernel has yet to send.
    peer.connection.resetAndDestroy();
    peer.stream?.destroy();
    this.#forget(peer);
  }

  #scheduleTurn(schedule: (turn: () => void) => void): void {
    if (this.#turnIsDue) return;
    this.#turnIsDue = true;
    const since = performance.now();
    schedule(() => this.#takeTurn(performance.now() - since));
  }

  /**
   * Reads a slice of the longest wait, and one of the best peer. If that peer has been answered before, as KEDA has,
   * it may go on for as long as it has just had to wait.
   */
  async #takeTurn(waited: number): Promise<void> {
    try {
      this.#readNext(() => 0);
      const end = performance.now() + Math.min(TURN_TIME.least + waited, TURN_TIME.most);
      while (this.#backlog.size > 0) {
        // The requests of one slice are announced, and so charged, in a later tick.
        await new Promise(process.nextTick);
        if (!this.#readNext(({ burden }) => burden)?.answered || performance.now() > end) break;
      }
    } finally {
      this.#turnIsDue = false;
      if (this.#backlog.size > 0) this.#scheduleTurn(afterIdling);
    }
  }

  #admit(connection: Socket): void {
    if (connection.destroyed) return;
    const peer = new Peer(connection);
    const namesake = this.#peers.get(peer.address);
    if (namesake) this.evict(namesake, "address");
    // Refusing new connections would let silent peers fail the probes. The newer half is given time to speak.
    if (this.#peers.size >= PORT_LIMITS.connections) {
      const older = this.#peers.values().take(PORT_LIMITS.connections / 2);
      this.evict(least(older, ({ answered, requests }) => answered + Math.sign(requests)), "connections");
    }
    this.#peers.set(peer.address, peer);
    collectIfShort(this.#held > BUSY);
    this.#serve(connection.once("close", () => this.#forget(peer)), peer);
  }

  #readNext(rank: (peer: Peer) => number): Peer | undefined {
    collectIfShort(this.#held > BUSY);
    const peer = this.#backlog.size > 0 ? least(this.#backlog.values(), rank) : undefined;
    if (peer) this.#readSlice(peer);
    return peer;
  }

  #readSlice(peer: Peer): void {
    const { stream } = peer;
    this.#backlog.delete(peer);
    if (!stream || stream.writableNeedDrain || (peer.held > HEAVY && peer.polls > 0)) return;
    const size = Math.min(SLICE, stream.readableLength);
    peer.unparsed += size;
    stream.read(size);
    this.wake(peer);
    this.charge(peer, 0);
  }

  #forget(peer: Peer): void {
    if (!peer.connection) return;
    peer.connection = peer.stream = undefined;
    this.#peers.delete(peer.address);
    this.#backlog.delete(peer);
    this.#held -= peer.held;
  }
}

/** The first of the peers with the lowest rank. */
function least(peers: IteratorObject<Peer>, rank: (peer: Peer) => number): Peer {
  return peers.reduce((best, peer) => rank(peer) < rank(best) ? peer : best);
}
