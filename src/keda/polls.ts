import { asScalerError, type ScalerError } from "../base/errors.ts";
import type { Clock } from "../base/recent.ts";
import { printable } from "../base/text.ts";
import type { Demand } from "../counting/size/number.ts";
import type { Counting } from "../counting/match/trigger.ts";
import type { Events } from "../fleet/events.ts";
import type { Planner } from "../fleet/planner.ts";
import type { Entry, Roster } from "../fleet/roster.ts";
import { type Call, type Label, Poller, type Reading } from "../fleet/poller.ts";
import { type GridPolicy, resolveTarget } from "../grid/target.ts";
import type { ScaledObjectRef } from "./protocol.ts";
import { metricNameOf, parseGrid, parseTrigger, TRIGGER_KEYS, valueOf } from "./trigger.ts";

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
export function answerPoll(
  ref: ScaledObjectRef,
  method: Call["method"],
  options: PollOptions,
): Promise<Demand> {
  const { defaults, roster, planner, events, now } = options;
  try {
    return planner.demand(hearPoll(ref, method, roster, defaults, now()));
  } catch (error) {
    events.emit("refusal", { label: labelOf(ref), error: error as ScalerError });
    return Promise.reject(error);
  }
}

/** Notes the call in the roster. */
function hearPoll(
  ref: ScaledObjectRef,
  method: Call["method"],
  roster: Roster,
  defaults: Defaults,
  now: number,
): Entry {
  const { namespace, name, scalerMetadata } = ref;
  // The keys go in an order of ours, because KEDA sends them in a new one each time.
  const key = JSON.stringify(TRIGGER_KEYS.map((key) => valueOf(scalerMetadata, key) || 0));
  const call = { namespace, name, key, method };
  return roster.hear(call, () => new Poller(call, labelOf(ref), readingOf(ref, defaults)), now);
}

function readingOf({ scalerMetadata }: ScaledObjectRef, defaults: Defaults): Reading {
  try {
    return {
      trigger: parseTrigger(scalerMetadata, defaults.counting),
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
