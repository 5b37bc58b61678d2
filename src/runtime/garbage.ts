// V8 times its collections by the size of its heap, and lets some 60 MiB of dead buffers pile up beside it. That is
// more than a 128Mi pod has to spare, and no flag lowers it. tests/bench/floods.ts fails without this module.
import v8 from "node:v8";
import vm from "node:vm";
import { MIB } from "../base/limits.ts";

/** Below this resident size V8 is left to itself. */
const ROOMY = 90 * MIB;
/** Bytes by which the heap and its buffers may grow between two collections. */
const GROWTH = 3 * MIB;
/** Milliseconds between two looks at the memory, which take 20 µs each. */
const INTERVAL = 4;

let collect: (() => void) | undefined;
let lookedAt = 0;
let lowest = Infinity;

/** Collects the garbage if memory is short and there is enough of it. It is cheap to call often. */
export function collectIfShort(): void {
  if (performance.now() - lookedAt < INTERVAL) return;
  lookedAt = performance.now();
  const { rss, heapUsed, external } = Deno.memoryUsage();
  lowest = Math.min(lowest, heapUsed + external);
  if (rss < ROOMY || heapUsed + external < lowest + GROWTH) return;
  collect ??= collector();
  collect();
  lowest = Infinity;
}

function collector(): () => void {
  v8.setFlagsFromString("--expose-gc");
  return vm.runInNewContext("gc");
}
