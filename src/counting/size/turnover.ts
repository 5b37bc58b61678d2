// Measures how a pool's tests follow one another, from the sessions that come and go between two snapshots.
import type { NodeSlots } from "../own/slot_groups.ts";

/**
 * The sums below give old sessions less weight. Each time this part of the pool's sessions ends, the weight falls to 1/e.
 * So they follow the present load, whether tests are long or short.
 */
const MEMORY = 0.25;
/** In a small pool they fade over this many sessions instead. */
const LEAST_MEMORY = 4;

export interface Turnover {
  /** The sessions of the last snapshot: their ids, their Nodes' ids, and when each was first seen. */
  readonly ids: readonly number[];
  readonly nodes: readonly number[];
  readonly since: readonly number[];
  /** Its sessions and queued requests together. */
  readonly load: number;
  readonly lastEnded: number;
  /** All the sessions that have ended in this run of tests. */
  readonly total: number;
  /** A fading sum of the sessions that have ended. The rest are sums that fade with it. */
  readonly ended: number;
  /** The milliseconds that those sessions lasted. */
  readonly lasted: number;
  /** Those of them whose Node took no other session, as a Job's does not. */
  readonly spent: number;
  /** Those of them after which a request came. */
  readonly followed: number;
  /** Requests that came over and above the sessions that ended. */
  readonly rises: number;
}

const NO_SUMS = { total: 0, ended: 0, lasted: 0, spent: 0, followed: 0, rises: 0 };

/** Undefined while the pool has no work, so that each run of tests is measured afresh. */
export function turnoverOf(
  before: Turnover | undefined,
  slots: readonly NodeSlots[],
  queued: number,
  now: number,
): Turnover | undefined {
  const firstSeen = new Map(before?.ids.map((id, i) => [id, before.since[i]!]));
  const sessions = slots.flatMap(({ node, busy }) =>
    // A response without sessions' ids still shows the end of a Job's.
    (node.sessions ?? [node.id]).slice(0, busy).map((id) => ({ id, node: node.id }))
  );
  const load = queued + slots.reduce((sum, { busy }) => sum + busy, 0);
  if (load === 0) return undefined;
  const seen = {
    ids: sessions.map(({ id }) => id),
    nodes: sessions.map(({ node }) => node),
    since: sessions.map(({ id }) => firstSeen.get(id) ?? now),
    load,
  };
  if (!before) return { ...seen, ...NO_SUMS, lastEnded: now };

  const running = new Set(seen.ids);
  const open = new Set(slots.filter(({ node }) => node.status === "up").map(({ node }) => node.id));
  const over = before.ids.keys().filter((i) => !running.has(before.ids[i]!)).toArray();
  const fade = Math.exp(-over.length / Math.max(LEAST_MEMORY, MEMORY * before.load));
  const ended = before.ended * fade + over.length;
  const came = load - before.load + over.length;
  return {
    ...seen,
    lastEnded: over.length > 0 ? now : before.lastEnded,
    total: before.total + over.length,
    ended,
    lasted: before.lasted * fade + over.reduce((sum, i) => sum + now - before.since[i]!, 0),
    spent: before.spent * fade + over.filter((i) => !open.has(before.nodes[i]!)).length,
    // Requests that came before any session ended are a burst, and follow nothing.
    followed: Math.min(ended, before.followed * fade + came),
    rises: Math.min(ended, before.rises * fade + Math.max(0, load - before.load)),
  };
}
