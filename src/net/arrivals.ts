import type { Socket } from "node:net";
import { PORT_LIMITS } from "./limits.ts";

/** Connections that are let in during one turn of the event loop, at most. */
const AT_ONCE = 8;
/** Milliseconds by which closing a peer delays the next connection, so that each has time to be served. */
const DELAY = 12;
/** For each so many bytes that the peer held there is a millisecond more, which bounds the rate of garbage. */
const BYTES_PER_DELAY = 10_000;
const MAX_DELAY = 200;

/** The line of new connections to a port. It moves slowly while peers are being closed, since those come back. */
export class Arrivals {
  readonly #admit: (connection: Socket) => void;
  readonly #gap: number;
  readonly #waiting: Socket[] = [];
  #isMoving = false;
  #opensAt = 0;
  #lastEvicted: string | undefined;

  /** @param gap Milliseconds between two connections, even when no peer is being closed. */
  constructor(admit: (connection: Socket) => void, gap: number) {
    this.#gap = gap;
    this.#admit = admit;
  }

  /** KEDA and kubelet have addresses of their own, and so go ahead of a flood. */
  add(connection: Socket): void {
    connection.on("error", () => {});
    if (this.#lastEvicted && connection.remoteAddress !== this.#lastEvicted) {
      this.#waiting.unshift(connection);
    } else this.#waiting.push(connection);
    if (this.#waiting.length > PORT_LIMITS.arrivals) this.#waiting.pop()!.resetAndDestroy();
    if (!this.#isMoving) this.#move();
  }

  /** Notes that a peer at this IP address was closed while it held so many bytes. */
  slowDown(address: string | undefined, held: number): void {
    const now = performance.now();
    const from = Math.max(this.#opensAt, now - AT_ONCE * DELAY);
    this.#opensAt = Math.min(from + DELAY + held / BYTES_PER_DELAY, now + MAX_DELAY);
    this.#lastEvicted = address;
  }

  #move(): void {
    this.#isMoving = this.#waiting.length > 0;
    if (!this.#isMoving) return;
    setTimeout(() => this.#move(), 1);
    for (let i = 0; i < AT_ONCE && this.#waiting.length > 0 && performance.now() >= this.#opensAt; i++) {
      if (this.#gap > 0) this.#opensAt = performance.now() + this.#gap;
      this.#admit(this.#waiting.shift()!);
    }
  }
}
