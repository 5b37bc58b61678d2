import * as fc from "fast-check";
import { plan } from "../../src/counting/plan.ts";
import { keysOf } from "../../src/counting/pool.ts";
import { SnapshotReader } from "../../src/snapshot/reader.ts";
import { parsePool } from "../../src/keda/trigger.ts";

fc.configureGlobal({ seed: 20270101, numRuns: 300 });
export { fc };

export const dataFile = (name) => Deno.readTextFileSync(new URL(`../data/${name}`, import.meta.url));
export const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

/** Reads a body in chunks whose sizes repeat. */
export function readSnapshot(body, sizes = [65536], keys = []) {
  const bytes = new TextEncoder().encode(body);
  const reader = new SnapshotReader(keys);
  for (let at = 0, i = 0; at < bytes.length; at += sizes[i++ % sizes.length]) {
    reader.push(bytes.subarray(at, at + sizes[i % sizes.length]));
  }
  return reader.end();
}

/** The plan for triggers that have all polled. Each is its metadata, with a `name` and `namespace` beside it. */
export function planOf(body, triggers) {
  const pools = triggers.map(({ name = "pool", namespace = "test", ...keys }) =>
    parsePool(keys, { namespace, name })
  );
  const members = pools.map((pool) => ({ pool, isNew: false, memory: {} }));
  return plan(readSnapshot(body, undefined, pools.flatMap(keysOf)), { members, warmingUp: false }, 0);
}

/** One trigger's demand, by default with KEDA's number. */
export const count = (body, metadata) => planOf(body, [{ counting: "keda", ...metadata }]).pools[0].demand;

/** A response whose queue holds exactly these values. */
export const rawQueue = (sessionQueueRequests, nodes = []) =>
  JSON.stringify({ data: { nodesInfo: { nodes }, sessionsInfo: { sessionQueueRequests } } });
