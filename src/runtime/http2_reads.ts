import type { Socket } from "node:net";

/**
 * Keeps a new HTTP/2 session from taking all that its socket has received so far, as it would in its first tick. After
 * a TLS handshake that can be hundreds of calls. Reads of a given size still work. `deno task floods --tls` fails
 * without this.
 */
export function keepFromSession(socket: Socket): void {
  const read = socket.read.bind(socket);
  socket.read = (size) => size === undefined ? null : read(size);
}
