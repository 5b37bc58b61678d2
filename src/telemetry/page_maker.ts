import { setImmediate as nextTurn } from "node:timers/promises";
import { collectIfShort } from "../runtime/garbage.ts";

/** Characters of a page that are passed on together. */
const CHUNK = 16_384;
/** Milliseconds of work before others get a turn. More would hold polls up, and less would starve a scrape among them. */
const TURN = 4;

/** A long page comes in pieces, which are made as they are asked for. */
export type Body = string | Iterable<string>;

/** Makes pages a chunk at a time. Long ones go one after another, to bound their memory; a string does not wait. */
export class PageMaker {
  #last: Promise<unknown> = Promise.resolve();

  /** Gives the milliseconds that it spent, without those in which others had their turn. */
  make(body: Body, onChunk: (chunk: string) => void): Promise<number> {
    if (typeof body === "string") return inChunks([body], onChunk);
    const made = this.#last.then(() => inChunks(body, onChunk));
    this.#last = made.catch(() => {});
    return made;
  }
}

async function inChunks(pieces: Iterable<string>, onChunk: (chunk: string) => void): Promise<number> {
  let [chunk, cost, start] = ["", 0, performance.now()];
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length >= CHUNK) {
      onChunk(chunk);
      chunk = "";
    }
    if (performance.now() - start < TURN) continue;
    collectIfShort(true);
    cost += performance.now() - start;
    await nextTurn();
    start = performance.now();
  }
  if (chunk !== "") onChunk(chunk);
  return cost + performance.now() - start;
}
