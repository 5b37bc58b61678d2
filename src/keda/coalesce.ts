import type { Socket } from "node:net";

/**
 * Sends what one turn of the event loop writes as one packet. Deno's HTTP/2 writes each frame by itself, so an
 * answer would cost three system calls and wake its reader three times.
 */
export function coalesceWrites(socket: Socket): Socket {
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  const flush = (): void => socket.uncork();
  socket.write = (...args: unknown[]) => {
    if (!socket.writableCorked) {
      socket.cork();
      // An answer's message follows its headers in an immediate of its own, and its trailers in another.
      setImmediate(setImmediate, setImmediate, flush);
    }
    return write(...args);
  };
  return socket;
}
