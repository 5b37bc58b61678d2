// How far a request is from what a pool offers.
import { type Capabilities, DOWNLOADS, sameIgnoringCase } from "../counting/capabilities.ts";
import { gridDifferences } from "../counting/grid_matcher.ts";
import { mightRun } from "../counting/offers.ts";
import { hasBrowser, platformAgrees, versionAgrees } from "../counting/ownership.ts";
import { hasRequired, isOwnBrowser, namesPlatform, type Pool } from "../counting/pool.ts";
import { gridPlatform } from "../counting/platforms.ts";
import type { PlannedPool } from "./scene.ts";

/** A pool, the stereotype of it that comes closest to a request, and the keys that keep the two apart. */
export interface Gap {
  readonly named: PlannedPool;
  readonly stereotype: Capabilities;
  readonly keys: string[];
}

/** Whether the trigger's words, whatever its Nodes turn out to be, let it take the request. */
export function allows(pool: Pool, request: Capabilities): boolean {
  return meetsConditions(pool, request) && mightRun(pool, request);
}

/** The trigger's `capabilities` and `enableManagedDownloads` are conditions on a request. */
export function meetsConditions(pool: Pool, request: Capabilities): boolean {
  return (pool.downloads || !request.downloads) && hasRequired(pool, request);
}

export function gapTo(named: PlannedPool, stereotypes: readonly Capabilities[], request: Capabilities): Gap {
  return stereotypes.map((stereotype) => ({ named, stereotype, keys: obstacles(named, stereotype, request) }))
    .reduce((best, gap) => weight(gap) < weight(best) ? gap : best);
}

/** There must be at least one pool. Any pool of the request's browser is nearer than one of another. */
export function nearest(pools: readonly PlannedPool[], request: Capabilities): Gap {
  const akin = pools.filter(({ pool }) => isOwnBrowser(pool, request));
  const candidates = (akin.length > 0 ? akin : pools)
    .map((named) => ({ named, apart: versionGap(named.pool, request) })).sort((a, b) => a.apart - b.apart);
  let best: Gap | undefined;
  for (const { named } of candidates) {
    // Only KEDA's rule refuses a request that differs in nothing, so any other pool is at least one key away.
    if (best && weight(best) <= Number(named.pool.counting === "fleet")) continue;
    const gap = gapTo(named, named.plan.offer.stereotypes, request);
    if (!best || weight(gap) < weight(best)) best = gap;
  }
  return best!;
}

/** The keys in which a Node is not what the trigger says. */
export function contradictions(pool: Pool, stereotype: Capabilities): string[] {
  const agreed = {
    browserName: hasBrowser(pool, stereotype),
    browserVersion: versionAgrees(pool, stereotype),
    platformName: platformAgrees(pool, stereotype),
  };
  return [
    ...Object.entries(agreed).flatMap(([key, agrees]) => agrees ? [] : key),
    ...missingOf(pool, stereotype),
  ];
}

/** The keys of the trigger's `capabilities` that these lack. */
function missingOf(pool: Pool, theirs: Capabilities): string[] {
  return [...pool.required].flatMap((entry) =>
    hasRequired({ ...pool, required: new Map([entry]) }, theirs) ? [] : entry[0]
  );
}

function obstacles({ pool, plan }: PlannedPool, stereotype: Capabilities, request: Capabilities): string[] {
  const isImagined = plan.offer.source === "trigger" && plan.offer.stereotypes.includes(stereotype);
  const keys = gridDifferences(stereotype, request).filter((key) =>
    !(isImagined && isOpen(pool, request, key))
  );
  if (request.downloads && !pool.downloads) keys.push(DOWNLOADS);
  keys.push(...missingOf(pool, request));
  const isAlias = !sameIgnoringCase(stereotype.name, request.name) && request.name === pool.browserName &&
    isOwnBrowser(pool, stereotype);
  return [...new Set(keys)].filter((key) => !(isAlias && key === "browserName"));
}

/** What a trigger leaves blank may be any version, and Linux. */
function isOpen(pool: Pool, request: Capabilities, key: string): boolean {
  if (key === "browserVersion") return pool.says.version === "";
  return key === "platformName" && !namesPlatform(pool) && gridPlatform(request.platform)?.name === "linux";
}

function weight({ keys }: Gap): number {
  return keys.length + (keys.includes("browserName") ? 100 : 0);
}

/** To choose among equals: the closest version, or else the pool that names none. */
function versionGap({ says }: Pool, { version }: Capabilities): number {
  const gap = Math.abs(parseInt(says.version) - parseInt(version));
  if (Number.isFinite(gap)) return gap / (gap + 1);
  return says.version === "" ? 1 : 2;
}
