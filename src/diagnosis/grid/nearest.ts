// How far a request is from what a pool offers.
import { type Capabilities, DOWNLOADS } from "../../counting/match/capabilities.ts";
import { gridDifferences } from "../../counting/match/grid_matcher.ts";
import type { Trigger } from "../../counting/match/trigger.ts";
import {
  browserAgrees,
  hasRequired,
  isAnyPlatform,
  meetsConditions,
  mightRun,
  namesBrowser,
  platformAgrees,
  versionAgrees,
} from "../../counting/match/trigger_words.ts";
import { gridPlatform } from "../../counting/match/platforms.ts";
import type { PlannedTrigger } from "./scene.ts";

/** A pool, the stereotype of it that comes closest to a request, and the keys that keep the two apart. */
export interface Gap {
  readonly named: PlannedTrigger;
  readonly stereotype: Capabilities;
  readonly keys: string[];
}

/** Whether the trigger's words, whatever its Nodes turn out to be, let it take the request. */
export function allows(trigger: Trigger, request: Capabilities): boolean {
  return meetsConditions(trigger, request) && mightRun(trigger, request);
}

export function gapTo(named: PlannedTrigger, request: Capabilities): Gap {
  // A pool whose pods have brought another browser offers nothing, and those pods are what its owner must hear of.
  const { stereotypes } = named.offer.stereotypes.length > 0 ? named.offer : named.plan.past.seen!;
  return stereotypes.map((stereotype) => ({ named, stereotype, keys: obstacles(named, stereotype, request) }))
    .reduce((best, gap) => weight(gap) < weight(best) ? gap : best);
}

/** There must be at least one pool. Any pool of the request's browser is nearer than one of another. */
export function nearest(pools: readonly PlannedTrigger[], request: Capabilities): Gap {
  const akin = pools.filter(({ trigger }) => namesBrowser(trigger, request));
  const candidates = (akin.length > 0 ? akin : pools)
    .map((named) => ({ named, apart: versionGap(named.trigger, request) })).sort((a, b) => a.apart - b.apart);
  let best: Gap | undefined;
  for (const { named } of candidates) {
    // Only KEDA's rule refuses a request that differs in nothing, so any other pool is at least one key away.
    if (best && weight(best) <= Number(named.trigger.counting === "fleet")) continue;
    const gap = gapTo(named, request);
    if (!best || weight(gap) < weight(best)) best = gap;
  }
  return best!;
}

/** The keys in which a Node is not what the trigger says. */
export function contradictions(trigger: Trigger, stereotype: Capabilities): string[] {
  const agreed = {
    browserName: browserAgrees(trigger, stereotype),
    browserVersion: versionAgrees(trigger, stereotype),
    platformName: platformAgrees(trigger, stereotype),
  };
  return [
    ...Object.entries(agreed).flatMap(([key, agrees]) => agrees ? [] : key),
    ...missingOf(trigger, stereotype),
  ];
}

/** The keys of the trigger's `capabilities` that these lack. */
function missingOf(trigger: Trigger, theirs: Capabilities): string[] {
  return [...trigger.required].flatMap((entry) =>
    hasRequired({ required: new Map([entry]) }, theirs) ? [] : entry[0]
  );
}

function obstacles(
  { trigger, offer }: PlannedTrigger,
  stereotype: Capabilities,
  request: Capabilities,
): string[] {
  const keys = gridDifferences(stereotype, request).filter((key) =>
    offer.isSeen || !isOpen(trigger, request, key)
  );
  if (request.downloads && !trigger.downloads) keys.push(DOWNLOADS);
  return [...new Set([...keys, ...missingOf(trigger, request)])];
}

/** What a trigger leaves blank may be any version, and Linux. */
function isOpen(trigger: Trigger, request: Capabilities, key: string): boolean {
  if (key === "browserVersion") return trigger.stereotype.version === "";
  return key === "platformName" && isAnyPlatform(trigger.stereotype.platform) &&
    gridPlatform(request.platform)?.name === "linux";
}

function weight({ keys }: Gap): number {
  return keys.length + (keys.includes("browserName") ? 100 : 0);
}

/** To choose among equals: the closest version, or else the pool that names none. */
function versionGap({ stereotype }: Trigger, { version }: Capabilities): number {
  const gap = Math.abs(parseInt(stereotype.version) - parseInt(version));
  if (Number.isFinite(gap)) return gap / (gap + 1);
  return stereotype.version === "" ? 1 : 2;
}
