import type { Socket } from "node:net";
import { controlTlsFlow } from "./tls_flow.ts";

/**
 * Stops the reads of a TLS socket that is consumed with `read()` while its buffer is full. Such a socket is never
 * paused in so many words, which is what `controlTlsFlow` goes by.
 */
export function stopReadsWhenFull(socket: Socket): void {
  controlTlsFlow(socket);
  let isFull = false;
  const follow = (): void => {
    if (isFull === socket.readableLength >= socket.readableHighWaterMark) return;
    isFull = !isFull;
    socket.emit(isFull ? "pause" : "resume");
  };
  socket.isPaused = () => isFull;
  const push = socket.push.bind(socket);
  socket.push = (chunk) => {
    const hasRoom = push(chunk);
    follow();
    return hasRoom;
  };
  socket.on("data", follow);
}
