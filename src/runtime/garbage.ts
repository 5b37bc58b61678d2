// V8 times its collections by the size of its heap, and lets some 60 MiB of dead buffers pile up beside it. That is
// more than a 128Mi pod has to spare, and no flag lowers it. tests/bench/floods.ts fails without this module.
import v8 from "node:v8";
import vm from "node:vm";
import { MIB } from "../base/limits.ts";

/**
 * A collection is forced once the process has this `resident` size, and its heap and buffers have grown so much. It
 * takes tens of milliseconds, so KEDA's own load, which V8 copes with, should seldom meet one.
 */
const CALM = { resident: 108 * MIB, growth: 3 * MIB };
const FLOODED = { resident: 90 * MIB, growth: 3 * MIB };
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
  const { resident, growth } = isFlooded ? FLOODED : CALM;
  const { rss, heapUsed, external } = Deno.memoryUsage();
  lowest = Math.min(lowest, heapUsed + external);
  if (rss < resident || heapUsed + external + unseen < lowest + growth) return;
  collect ??= collector();
  collect();
  lowest = Infinity;
  unseen = 0;
}

function collector(): () => void {
  v8.setFlagsFromString("--expose-gc");
  return vm.runInNewContext("gc");
}
