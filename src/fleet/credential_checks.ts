import { LIMITS } from "../base/limits.ts";
import { type Clock, Recent } from "../base/recent.ts";
import type { Connections, Route } from "../grid/connections.ts";
import { describeFailure } from "../grid/failures.ts";
import { answersQueries, someNodeId } from "../grid/query.ts";
import type { GridTarget } from "../grid/target.ts";

export interface QuerySettings {
  readonly connections: Connections;
  readonly now: Clock;
  /** Milliseconds that a query may take. */
  readonly timeout: number;
  /** Milliseconds for which a Grid's answer serves further calls. */
  readonly maxAge: number;
}

/** Asks a Grid whether it accepts a trigger's credentials, and where they lead. A yes is kept for as long as a snapshot is. */
export class CredentialChecks {
  readonly #settings: QuerySettings;
  /** By the target's key. `freshUntil` is infinite while the Grid is being asked. */
  readonly #checks: Recent<{ accepted: Promise<boolean>; freshUntil: number }>;

  constructor(settings: QuerySettings) {
    this.#settings = settings;
    this.#checks = new Recent(settings.now, { capacity: LIMITS.triggers });
  }

  /** @throws {GridError} if the Grid does not answer in time. Any other failure is a no. */
  areAccepted(target: GridTarget): Promise<boolean> {
    const { now, maxAge } = this.#settings;
    const latest = this.#checks.get(target.key);
    if (latest && now() < latest.freshUntil) return latest.accepted;
    const check = { accepted: this.#ask(target, answersQueries).then(Boolean), freshUntil: Infinity };
    check.accepted.catch(() => false).then((accepted) => check.freshUntil = accepted ? now() + maxAge : 0);
    this.#checks.set(target.key, check);
    return check.accepted;
  }

  /** @throws {GridError} if the Grid does not answer in time. After any other failure there is no id. */
  nodeBehind(target: GridTarget): Promise<string | undefined> {
    return this.#ask(target, someNodeId);
  }

  async #ask<T>(
    target: GridTarget,
    query: (target: GridTarget, route: Route, timeout: number) => Promise<T>,
  ): Promise<T | undefined> {
    const { connections, timeout } = this.#settings;
    try {
      return await query(target, connections.route(target), timeout);
    } catch (cause) {
      const error = describeFailure(cause, target);
      if (error.reason === "timeout") throw error;
      return undefined;
    }
  }
}
