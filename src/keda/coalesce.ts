import type { Socket } from "node:net";
import { afterAnswers } from "../after_answers.ts";

// An HTTP/2 frame's fourth byte is its type, and the fifth its flags.
const HEADERS = 1;
const END_STREAM = 1;

/**
 * Sends the answers that are given together as one packet. Deno's HTTP/2 writes each frame by itself, so an
 * answer would cost three system calls and wake its reader three times.
 */
export function coalesceWrites(socket: Socket): Socket {
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  const flush = (): void => socket.uncork();
  let unfinished = 0;
  socket.write = (frame: Uint8Array, ...rest: unknown[]) => {
    if (!socket.writableCorked) {
      socket.cork();
      unfinished = 0;
      afterAnswers(flush);
    }
    const accepted = write(frame, ...rest);
    if (frame[3] === HEADERS && (unfinished += frame[4]! & END_STREAM ? -1 : 1) === 0) flush();
    return accepted;
  };
  return socket;
}
