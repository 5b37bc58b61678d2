import * as fc from "fast-check";
import { demandOf } from "../../src/counting/demand.ts";
import { PoolMatcher } from "../../src/counting/pool.ts";
import { SnapshotReader } from "../../src/snapshot/reader.ts";
import { parsePool } from "../../src/keda/trigger.ts";

fc.configureGlobal({ seed: 20270101, numRuns: 300 });
export { fc };

export const dataFile = (name) => Deno.readTextFileSync(new URL(`../data/${name}`, import.meta.url));
export const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

/** Reads a body in chunks whose sizes repeat. */
export function readSnapshot(body, sizes = [65536]) {
  const bytes = new TextEncoder().encode(body);
  const reader = new SnapshotReader();
  for (let at = 0, i = 0; at < bytes.length; at += sizes[i++ % sizes.length]) {
    reader.push(bytes.subarray(at, at + sizes[i % sizes.length]));
  }
  return reader.end();
}

export const count = (body, metadata, sizes) =>
  demandOf(readSnapshot(body, sizes), new PoolMatcher(parsePool(metadata)));

/** A response whose queue holds exactly these values. */
export const rawQueue = (sessionQueueRequests, nodes = []) =>
  JSON.stringify({ data: { nodesInfo: { nodes }, sessionsInfo: { sessionQueueRequests } } });
