// V8 times its collections by the size of its heap, and lets some 60 MiB of dead buffers pile up beside it. That is
// more than a 128Mi pod has to spare, and no flag lowers it. tests/bench/floods.ts fails without this module.
import v8 from "node:v8";
import vm from "node:vm";
import { MIB } from "../base/limits.ts";

/**
 * No collection is forced below this resident size. One takes tens of milliseconds, so KEDA's own load, which V8
 * copes with, should seldom meet one.
 */
const ROOMY = { calm: 108 * MIB, flooded: 90 * MIB };
/** Bytes by which the heap and its buffers may grow between two collections. */
const GROWTH = 3 * MIB;
/** Milliseconds for which a flood is taken to last after a connection was closed for it. */
const FLOOD_TIME = 10_000;
/** Milliseconds between two looks at the memory, which take 20 µs each. */
const INTERVAL = 4;

let collect: (() => void) | undefined;
let lookedAt = 0;
let lowest = Infinity;
let floodedAt = -Infinity;
let unseen = 0;

/** Notes that a connection was closed for a flood. The runtime holds these bytes of it, unseen, until a collection. */
export function noteFlood(bytes: number): void {
  floodedAt = performance.now();
  unseen += bytes;
}

/**
 * Collects the garbage if memory is short and there is enough of it. It is cheap to call often.
 *
 * @param isBusy The main thread is making garbage. If it is not, the memory is the Worker's, and this would free none.
 */
export function collectIfShort(isBusy: boolean): void {
  if (performance.now() - lookedAt < INTERVAL) return;
  lookedAt = performance.now();
  const isFlooded = lookedAt - floodedAt < FLOOD_TIME;
  if (!isFlooded && !isBusy) return;
  const roomy = isFlooded ? ROOMY.flooded : ROOMY.calm;
  const { rss, heapUsed, external } = Deno.memoryUsage();
  lowest = Math.min(lowest, heapUsed + external);
  if (rss < roomy || heapUsed + external + unseen < lowest + GROWTH) return;
  collect ??= collector();
  collect();
  lowest = Infinity;
  unseen = 0;
}

function collector(): () => void {
  v8.setFlagsFromString("--expose-gc");
  return vm.runInNewContext("gc");
}
