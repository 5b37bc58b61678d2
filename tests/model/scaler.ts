// The model's scaler: the real roster, planner and counting, with the model's Grid in place of HTTP and the Worker.
import { ScalerError } from "../../src/base/errors.ts";
import { readSettings, type Settings } from "../../src/cli/settings.ts";
import { plan } from "../../src/counting/plan.ts";
import type { Demand } from "../../src/counting/size/number.ts";
import { Events } from "../../src/fleet/events.ts";
import type { GridFleet } from "../../src/fleet/grid_fleet.ts";
import { type Plannable, Planner, type SnapshotSource } from "../../src/fleet/planner.ts";
import type { Call, Poller } from "../../src/fleet/poller.ts";
import { Roster } from "../../src/fleet/roster.ts";
import { answerPoll, type PollOptions } from "../../src/keda/polls.ts";
import type { ScaledObjectRef } from "../../src/keda/protocol.ts";
import type { ModelGrid } from "./grid.ts";

/** A call that failed has no `demand`. */
export interface Answer {
  readonly poller: Poller;
  readonly demand: Demand | undefined;
}

export class ModelScaler {
  readonly #grid: ModelGrid;
  readonly #settings: Settings;
  #options!: PollOptions;
  #seconds = 0;
  #lastAnswered!: Poller;
  /** A restart replaces both. */
  roster!: Roster;
  events!: Events;

  /** @param env Settings, as variables. */
  constructor(grid: ModelGrid, env: Record<string, string> = {}) {
    const variables: Record<string, string> = { SE_GRID_URL: "http://grid/graphql", ...env };
    this.#grid = grid;
    this.#settings = readSettings(new Map(), (name) => variables[name]);
    this.restart();
  }

  restart(): void {
    const [roster, events] = [this.roster, this.events] = [new Roster(this.#settings.warmUp), new Events()];
    const now = (): number => this.#seconds * 1000;
    events.on("outcome", ({ poller }) => this.#lastAnswered = poller);
    const planner = new Planner({ snapshots: this.#snapshots(), roster, events, now, deadline: 60_000 });
    this.#options = { defaults: this.#settings, roster, planner, events, now };
  }

  async call(method: Call["method"], ref: ScaledObjectRef, seconds: number): Promise<Answer> {
    this.#seconds = seconds;
    const demand = await answerPoll(ref, method, this.#options).catch((error: ScalerError) => {
      if (error.reason === "internal") throw error.cause;
      return undefined;
    });
    return { poller: this.#lastAnswered, demand };
  }

  /** As in the server, a snapshot serves all calls of one second. */
  #snapshots(): SnapshotSource {
    const held = new WeakMap<GridFleet, Plannable & { at: number }>();
    return {
      nodeBehind: () => Promise.resolve(this.#grid.nodes.values().next().value?.id),
      use: (_, fleet, work) => {
        if (this.#grid.down) throw new ScalerError("unreachable", "the Grid is down");
        const [seconds, at] = [this.#seconds, this.#seconds * 1000];
        if (held.get(fleet)?.at !== at) {
          held.set(fleet, {
            at,
            fleet,
            canBePlanned: true,
            predatesPause: false,
            plan: (pools, now) =>
              Promise.resolve(plan(this.#grid.snapshot(fleet.keys(), seconds), pools, now)),
          });
        }
        return work(held.get(fleet)!, at);
      },
    };
  }
}
