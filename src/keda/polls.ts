import { asScalerError, ScalerError } from "../base/errors.ts";
import type { Demand } from "../counting/demand.ts";
import type { SharedSnapshots } from "../grid/snapshots.ts";
import type { Events } from "../telemetry/events.ts";
import { type KnownTriggers, resourceOf } from "./known_triggers.ts";
import type { ScaledObjectRef } from "./protocol.ts";

export function poller(
  triggers: KnownTriggers,
  snapshots: SharedSnapshots,
  events: Events,
  deadline: number,
) {
  return async (ref: ScaledObjectRef): Promise<Demand> => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const who = resourceOf(ref);
    try {
      const { resource, pool, target } = triggers.read(ref);
      ref = undefined!;
      events.report("poll", { resource, grid: target.name, pool });
      const demand = await new Promise<Demand>((resolve, reject) => {
        const late = `Grid ${target.name} was not counted within ${deadline} ms; give the scaler more CPU`;
        timer = setTimeout(() => reject(new ScalerError("timeout", late)), deadline);
        snapshots.demand(target, pool).then(resolve, reject);
      });
      events.report("demand", { resource, demand });
      return demand;
    } catch (error) {
      events.report("pollFailure", { resource: who, error: asScalerError(error) });
      throw error;
    } finally {
      clearTimeout(timer);
    }
  };
}
