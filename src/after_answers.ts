/**
 * Runs `work` once the gRPC answers given in this turn of the event loop have been written. An answer's message
 * follows its headers in an immediate of its own, and its trailers in another.
 */
export function afterAnswers(work: () => void): void {
  setImmediate(setImmediate, setImmediate, work);
}
