// Estimates how long each test waited. The Grid shows neither a request's id nor its age, but its queue is first in,
// first out. So two snapshots tell how many requests came and how many left, and the oldest are the ones that left.

/**
 * Milliseconds for which a request may be missing from the queue before it counts as abandoned. The Grid hides a
 * request while it tries to start a browser for it.
 */
const HIDDEN_AT_MOST = 30_000;

/** The requests that one pool is believed to have, oldest first. All times are milliseconds. */
export interface Queue {
  /** Requests that have left the Grid's queue and have no session yet: when each came, and since when it is missing. */
  readonly missing: readonly { came: number; since: number }[];
  /** When each of the others came. */
  readonly waiting: readonly number[];
}

export const EMPTY_QUEUE: Queue = { missing: [], waiting: [] };

/** What a snapshot shows of one pool. */
export interface Sighting {
  /** The pool's queue after the snapshot before. */
  readonly before: Queue;
  /** Its requests that have no session yet. */
  readonly queued: number;
  /** Its sessions that no earlier snapshot showed. */
  readonly started: number;
}

export interface Estimate {
  readonly queue: Queue;
  /** The wait of each session that started. */
  readonly waits: number[];
  /** How many requests turned out to have left for good, with no session. */
  readonly abandoned: number;
}

/**
 * Gives an estimate for each of a Grid's pools, in their order.
 *
 * @param last The time of the snapshot before. Whatever happened since is taken to have happened halfway.
 * @param canMove Whether the requests of one pool can go to another. It is given their places in `pools`.
 */
export function estimateWaits(
  pools: readonly Sighting[],
  last: number,
  now: number,
  canMove: (from: number, to: number) => boolean,
): Estimate[] {
  const halfway = (last + now) / 2;
  const accounts = pools.map((pool, place) => ({ pool, place, ...accountFor(pool, now) }));

  // A request that one pool loses as another gains one has moved, to a stand-in for example, and keeps its age.
  const givers = accounts.filter(({ missing }) => missing.length > 0);
  for (const { pool, place, present } of accounts) {
    const unexplained = (): number => pool.started + pool.queued - present.length;
    if (unexplained() === 0) continue;
    for (const giver of givers) {
      if (giver.missing.length === 0 || unexplained() === 0 || !canMove(giver.place, place)) continue;
      for (const { came } of giver.missing.splice(0, unexplained())) present.push(came);
    }
    while (unexplained() > 0) present.push(halfway);
    present.sort((a, b) => a - b);
  }

  return accounts.map(({ pool: { started }, present, missing }) => {
    const hidden = missing.filter(({ since }) => now - since < HIDDEN_AT_MOST);
    return {
      queue: { missing: hidden, waiting: present.slice(started) },
      waits: present.slice(0, started).map((came) => halfway - came),
      abandoned: missing.length - hidden.length,
    };
  });
}

/** Splits a pool's known requests into those that the snapshot shows, as sessions or in the queue, and the rest. */
function accountFor(
  { before, queued, started }: Sighting,
  now: number,
): { present: number[]; missing: Queue["missing"][number][] } {
  const present = [...before.missing.map(({ came }) => came), ...before.waiting];
  // The oldest got the sessions. The next oldest are those that the Grid is trying, or that have timed out.
  const gone = present.splice(started, present.length - started - queued);
  return {
    present,
    missing: gone.map((came, i) => ({ came, since: before.missing[started + i]?.since ?? now })),
  };
}
