// The counting Worker. It has no permissions: bytes come in, and numbers go out.
import { type Demand, demandOf } from "../src/counting/demand.ts";
import type { NamedPool } from "../src/counting/finding.ts";
import { PoolMatcher } from "../src/counting/pool.ts";
import { SnapshotReader } from "../src/snapshot/reader.ts";
import { release, type Snapshot } from "../src/counting/snapshot.ts";
import { findUnclaimed, type Unclaimed } from "../src/counting/unclaimed.ts";
import { asScalerError, ScalerError } from "../src/base/errors.ts";
import type { Operations, PoolJson, Reply, Request } from "./messages.ts";

const MAX_KINDS = 50;
/** Milliseconds that counts or an audit may run before they let other polls in. */
const SLICE = 1;

const parent = self as unknown as Worker;
/** A reader that failed leaves its error, for the chunks that are already on their way. */
const held = new Map<number, SnapshotReader | Snapshot | Error>();

function read<T>(id: number, step: (reader: SnapshotReader) => T): T {
  const reader = held.getOrInsertComputed(id, () => new SnapshotReader());
  try {
    if (reader instanceof SnapshotReader) return step(reader);
    throw reader;
  } catch (error) {
    operations.drop(id);
    held.set(id, error as Error);
    throw error;
  }
}

function finished(id: number): Snapshot {
  const snapshot = held.get(id);
  if (snapshot instanceof Error) throw snapshot;
  return snapshot as Snapshot;
}

function* auditSteps(snapshot: Snapshot, pools: [string, PoolJson][]): Generator<void, Unclaimed> {
  const named: NamedPool[] = [];
  for (const [name, pool] of snapshot.queue.length > 0 ? pools : []) {
    named.push({ name, matcher: new PoolMatcher(JSON.parse(pool)) });
    yield;
  }
  return yield* findUnclaimed(snapshot, named, MAX_KINDS);
}

const operations: Operations = {
  push: (id, chunk) =>
    read(id, (reader) => {
      reader.push(new Uint8Array(chunk));
      // Frees it now. The collector would let tens of MiB gather first.
      chunk.transfer(0);
      return reader.bytes;
    }),

  end: (id) =>
    read(id, (reader) => {
      const snapshot = reader.end();
      held.set(id, snapshot);
      return snapshot.skipped;
    }),

  count(id, pools) {
    const until = performance.now() + SLICE;
    const demands: Demand[] = [];
    for (const pool of pools) {
      demands.push(demandOf(finished(id), new PoolMatcher(JSON.parse(pool))));
      if (performance.now() > until) break;
    }
    return demands;
  },

  async audit(id, pools) {
    const steps = auditSteps(finished(id), pools);
    while (held.has(id)) {
      for (const until = performance.now() + SLICE; performance.now() < until;) {
        const step = steps.next();
        if (step.done) return step.value;
      }
      await new Promise((resolve) => setTimeout(resolve, SLICE));
    }
    throw new ScalerError("limit", "the snapshot was evicted");
  },

  drop(id) {
    const dropped = held.get(id);
    held.delete(id);
    if (dropped instanceof SnapshotReader) dropped.release();
    else if (dropped && !(dropped instanceof Error)) release(dropped);
  },
};

function failure(call: number, error: unknown): Reply {
  const { message, reason } = asScalerError(error);
  return [call, message, reason];
}

async function replyLater(call: number, result: Promise<unknown>): Promise<void> {
  parent.postMessage([await result.then((value) => [call, value], (error) => failure(call, error))]);
}

parent.onmessage = ({ data: requests }: MessageEvent<Request[]>) => {
  const replies: Reply[] = [];
  for (const [call, operation, snapshot, argument] of requests) {
    try {
      const value = operations[operation](snapshot, argument as never);
      if (value instanceof Promise) replyLater(call, value);
      else replies.push([call, value]);
    } catch (error) {
      replies.push(failure(call, error));
    }
  }
  parent.postMessage(replies);
};
