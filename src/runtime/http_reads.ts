import type { Socket } from "node:net";

/**
 * Makes an HTTP server read this socket through its stream; call it before the server sees the socket. Deno would
 * otherwise feed the parser natively, as fast as the peer sends, and pipelined requests could not be held back.
 * tests/bench/floods.ts fails without it.
 */
export function readThroughStream(socket: Socket): void {
  (socket as unknown as { _handle: { _consumed: boolean } })._handle._consumed = true;
}
