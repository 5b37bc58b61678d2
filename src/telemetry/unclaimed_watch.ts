import { setTimeout as delay } from "node:timers/promises";
import type { PoolJson } from "../../workers/messages.ts";
import type { Audit } from "../grid/snapshots.ts";
import { LIMITS } from "../base/limits.ts";
import type { Events } from "./events.ts";
import { log } from "../base/log.ts";
import { type Clock, Recent } from "./recent.ts";

/**
 * Milliseconds that a kind of request must stay unclaimed, with no new trigger appearing, before it is worth a
 * warning. In that time every trigger with KEDA's default interval of 30 s has polled.
 */
const PATIENCE = 45_000;
/** Milliseconds between two audits of one Grid. */
const PAUSE = 1000;

interface WatchedGrid {
  lastNewTrigger: number;
  /** Resolves when the next audit may start. */
  rested: Promise<void>;
  /** Lets go of the snapshot that is waiting for that. */
  dismiss: (() => void) | undefined;
  /** Since when each kind has been unclaimed; Infinity once it has had its warning. */
  kinds: Map<string, number>;
}

/** Warns of queued requests that none of a Grid's recently polled triggers claims. */
export class UnclaimedWatch {
  readonly #events: Events;
  readonly #now: Clock;
  readonly #triggers: Recent<{ grid: string; name: string; pool: PoolJson }>;
  readonly #grids: Recent<WatchedGrid>;

  constructor(events: Events, now: Clock) {
    this.#events = events;
    this.#now = now;
    this.#triggers = new Recent(now);
    this.#grids = new Recent(now, { capacity: LIMITS.rememberedGrids });
    events.on("poll", ({ resource, grid, pool }) => {
      const watched = this.#grids.get(grid) ??
        { lastNewTrigger: 0, rested: Promise.resolve(), dismiss: undefined, kinds: new Map() };
      this.#grids.set(grid, watched);
      const name = `${resource.namespace}/${resource.name}`;
      if (!this.#triggers.set(resource.id + grid, { grid, name, pool })) watched.lastNewTrigger = now();
    });
  }

  /** Runs when a snapshot has expired, so no poll waits for it. Of several in one pause, the last is audited. */
  async inspect(grid: string, audit: Audit): Promise<void> {
    const watched = this.#grids.get(grid);
    if (!watched) return;
    watched.dismiss?.();
    const isLast = await new Promise((resolve) => {
      watched.dismiss = () => resolve(false);
      watched.rested.then(() => resolve(true));
    });
    if (!isLast) return;
    const done = this.#audit(grid, watched, audit);
    const rest = (): Promise<void> => delay(PAUSE, undefined, { ref: false });
    watched.rested = done.then(rest, rest);
    await done;
  }

  async #audit(grid: string, watched: WatchedGrid, audit: Audit): Promise<void> {
    const now = this.#now();
    const triggers = this.#triggers.values().filter((trigger) => trigger.grid === grid);
    if (triggers.length === 0) return;
    const { total, findings } = await audit(triggers.map(({ name, pool }) => [name, pool]));
    this.#events.report("unclaimed", { grid, total });

    const before = watched.kinds;
    watched.kinds = new Map(findings.map(({ subject }) => [subject, before.get(subject) ?? now]));
    for (const { subject, count, problem, fix } of findings) {
      if (now - Math.max(watched.kinds.get(subject)!, watched.lastNewTrigger) < PATIENCE) continue;
      watched.kinds.set(subject, Infinity);
      log.warn("no trigger claims these requests", { grid, requests: subject, count, problem, fix });
    }
  }
}
