// The counting Worker. It has no permissions: bytes come in, and plans go out.
import { asScalerError } from "../src/base/errors.ts";
import { plan } from "../src/counting/plan.ts";
import type { Snapshot } from "../src/counting/snapshot.ts";
import { SnapshotReader } from "../src/snapshot/reader.ts";
import type { Operations, Reply, Request } from "./messages.ts";

const parent = self as unknown as Worker;
/** A reader that failed leaves its error, for the chunks that are already on their way. */
const readers = new Map<number, SnapshotReader | Error>();
const snapshots = new Map<number, Snapshot>();

function read<T>(id: number, step: (reader: SnapshotReader) => T): T {
  const reader = readers.get(id)!;
  try {
    if (reader instanceof Error) throw reader;
    return step(reader);
  } catch (error) {
    readers.set(id, error as Error);
    throw error;
  }
}

const operations: Operations = {
  open: (id, { keys, usageTag }) => void readers.set(id, new SnapshotReader(keys, usageTag)),

  push: (id, chunk) =>
    read(id, (reader) => {
      reader.push(new Uint8Array(chunk));
      // This frees it now, where the collector would let tens of MiB gather first.
      chunk.transfer(0);
    }),

  end: (id, withSlots) =>
    read(id, (reader) => {
      const { mixed, lacksSessions } = reader;
      readers.delete(id);
      if (lacksSessions && !withSlots) return { usable: false, mixed, skipped: 0 };
      const snapshot = reader.end();
      snapshots.set(id, snapshot);
      return { usable: true, mixed, skipped: snapshot.skipped };
    }),

  plan: (id, { fleet, now }) => plan(snapshots.get(id)!, fleet, now),

  drop(id) {
    readers.delete(id);
    snapshots.delete(id);
  },
};

function answer([call, operation, snapshot, argument]: Request): Reply {
  try {
    return [call, operations[operation](snapshot, argument as never)];
  } catch (error) {
    const { message, reason } = asScalerError(error);
    return [call, message, reason];
  }
}

parent.onmessage = ({ data }: MessageEvent<Request[]>) => parent.postMessage(data.map(answer));
