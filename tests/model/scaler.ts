// The model's scaler: the real roster, memory and plan, without gRPC, HTTP or a Worker between them.
import { readSettings } from "../../src/cli/settings.ts";
import { plan } from "../../src/counting/plan.ts";
import { Roster } from "../../src/fleet/roster.ts";
import { callOf, triggerOf } from "../../src/keda/polls.ts";

export class ModelScaler {
  #grid;
  #settings;
  #roster;
  #snapshot;

  /** `env` holds settings, as variables. */
  constructor(grid, env = {}) {
    this.#grid = grid;
    this.#settings = readSettings(
      new Map(),
      (name) => ({ SE_GRID_URL: "http://grid/graphql", ...env })[name],
    );
    this.restart();
  }

  restart() {
    this.#roster = new Roster(this.#settings.warmUp);
  }

  /** The pool's part of the plan, at so many seconds. */
  async call(method, ref, seconds) {
    const now = seconds * 1000;
    const { trigger, fleet } = this.#roster.hear(
      callOf(ref, method),
      () => triggerOf(ref, this.#settings),
      now,
    );
    if (!fleet) throw trigger.reading;
    // As in the server, a snapshot serves for a second, and gets a new plan only if the fleet changes.
    if (fleet.latest?.at !== now || fleet.latest.version !== fleet.version(now)) {
      this.#snapshot = this.#grid.snapshot(fleet.keys(), seconds);
      await fleet.plan(now, now, (fleet, now) => plan(this.#snapshot, fleet, now));
    }
    return { ...fleet.latest.pools.get(trigger), fleet };
  }
}
