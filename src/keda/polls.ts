import { asScalerError, type ScalerError } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import { printable } from "../base/text.ts";
import type { Demand } from "../counting/number.ts";
import type { Counting } from "../counting/pool.ts";
import type { Events } from "../fleet/events.ts";
import type { Planner } from "../fleet/planner.ts";
import type { Call, Roster } from "../fleet/roster.ts";
import { type Label, type Method, type Reading, Trigger } from "../fleet/trigger.ts";
import { type GridPolicy, resolveTarget } from "../grid/target.ts";
import type { ScaledObjectRef } from "./protocol.ts";
import { metricNameOf, parseGrid, parsePool, TRIGGER_KEYS, valueOf } from "./trigger.ts";

/** The longest name of a Kubernetes object. */
const NAME_LENGTH = 253;

/** What the scaler's own settings add to a trigger's metadata. */
export interface Defaults extends GridPolicy {
  readonly counting: Counting;
}

export interface PollOptions {
  readonly defaults: Defaults;
  readonly roster: Roster;
  readonly planner: Planner;
  readonly events: Events;
  readonly now: Clock;
}

/** Answers GetMetrics or IsActive. While it waits for the Grid it keeps no hold on the call's message. */
export function answerPoll(ref: ScaledObjectRef, method: Method, options: PollOptions): Promise<Demand> {
  const { defaults, roster, planner, events, now } = options;
  try {
    return planner.demand(roster.hear(callOf(ref, method), () => triggerOf(ref, defaults), now()));
  } catch (error) {
    events.emit("refusal", { label: labelOf(ref), error: error as ScalerError });
    return Promise.reject(error);
  }
}

export function callOf({ namespace, name, scalerMetadata }: ScaledObjectRef, method: Method): Call {
  // The keys go in an order of ours, because KEDA sends them in a new one each time.
  const key = JSON.stringify(TRIGGER_KEYS.map((key) => valueOf(scalerMetadata, key) || 0));
  return { resource: JSON.stringify([namespace, name]), key, method };
}

export function triggerOf(ref: ScaledObjectRef, defaults: Defaults): Trigger {
  return new Trigger(labelOf(ref), readingOf(ref, defaults));
}

function readingOf({ namespace, name, scalerMetadata }: ScaledObjectRef, defaults: Defaults): Reading {
  try {
    return {
      pool: parsePool(scalerMetadata, { namespace, name, counting: defaults.counting }),
      target: resolveTarget(parseGrid(scalerMetadata), defaults),
    };
  } catch (error) {
    return asScalerError(error);
  }
}

function labelOf({ namespace, name, scalerMetadata }: ScaledObjectRef): Label {
  return {
    namespace: printable(namespace, NAME_LENGTH),
    name: printable(name, NAME_LENGTH),
    metricName: printable(metricNameOf(scalerMetadata), NAME_LENGTH),
  };
}
