/** Immediates that a call's answer takes: its headers, its message, its trailers and its closing. */
const IMMEDIATES = 4;
/** Milliseconds. A shorter timer may be due as soon as it is set. */
const PAUSE = 2;

/**
 * Runs `work` once the event loop has had nothing to do for a moment. While it always has work, Deno looks at its
 * sockets only once in some sixty turns, and a probe waits for seconds. tests/bench/floods.ts fails without this.
 */
export function afterIdling(work: () => void, immediates = IMMEDIATES): void {
  if (immediates > 0) setImmediate(afterIdling, work, immediates - 1);
  else setTimeout(work, PAUSE);
}
