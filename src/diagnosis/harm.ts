// Whether it is safe to give a misspelt key its right name. Its value has never been in force, and may be wrong too.
import { type Capabilities, capabilitiesOf } from "../counting/capabilities.ts";
import { claimsTo } from "../counting/claims.ts";
import { kedaOwns } from "../counting/keda_rule.ts";
import { describes } from "../counting/ownership.ts";
import type { Plan } from "../counting/plan.ts";
import type { Pool } from "../counting/pool.ts";
import { suitsStrategy } from "./resources.ts";
import { biddersFor, type NamedPool } from "./scene.ts";

/** What would go wrong that does not today, if the trigger were changed to this. */
export function harmOf(
  named: NamedPool,
  after: Pool,
  pools: readonly NamedPool[],
  plan?: Plan,
): string | undefined {
  const { pool: before, manifest } = named;
  const resource = manifest?.resource;
  if (after.activationThreshold > Math.max(0, before.activationThreshold)) {
    return "would leave a lone test waiting";
  }
  if (after.counting === "keda" && before.counting !== "keda") {
    return "would bring back KEDA's stricter matching";
  }
  if (
    after.includeOngoingSessions !== before.includeOngoingSessions &&
    !(resource && suitsStrategy(after, resource))
  ) {
    return "would not suit the scaling strategy";
  }
  const offer = named.plan?.offer;
  if (offer && offer.source !== "trigger" && after.nodeMaxSessions !== before.nodeMaxSessions) {
    if (after.nodeMaxSessions! > offer.size) return "would start too few Nodes";
  }
  if (after.description === before.description && after.sessionBrowserName === before.sessionBrowserName) {
    return undefined;
  }
  const place = pools.indexOf(named);
  const fits = after.counting === "keda" ? kedaOwns : describes;
  const counted = plan?.nodeKinds.filter((kind) => kind.pools.includes(place)) ?? [];
  if (counted.some(({ stereotype }) => !fits(after, stereotype))) return "would not fit the pool's Nodes";
  return mayStrand(named, after, pools, plan) ? "might strand requests that get a Node today" : undefined;
}

/** Tries the requests that wait now, and the plainest that may come: the browser alone, with or without downloads. */
function mayStrand(
  named: NamedPool,
  after: Pool,
  pools: readonly NamedPool[],
  plan: Plan | undefined,
): boolean {
  const plain = capabilitiesOf({ browserName: named.pool.browserName });
  const requests: Capabilities[] = [
    ...named.pool.browserName ? [plain, { ...plain, downloads: true }] : [],
    ...[...plan?.waiting ?? [], ...plan?.placed ?? []].map(({ request }) => request),
  ];
  const [today, changed] = [takenBy([named], true), takenBy([{ name: named.name, pool: after }])];
  const others = pools.filter((other) => other !== named);
  // The edit changes which pool a request prefers, and one with a threshold may never start a Node for it.
  if (after.activationThreshold > 0 && others.length > 0) return true;
  const holding = takenBy(others.filter(({ pool }) => pool.activationThreshold > 0));
  if (requests.some((request) => today(request) && holding(request))) return true;

  // Another pool may be about to narrow in the same way, and only its Nodes can show that it manages downloads.
  const settled = others.filter(({ manifest }) => !manifest?.strayKeys.some(({ meant }) => meant));
  const seen = settled.filter(({ plan }) => plan && plan.offer.source !== "trigger");
  const dropped = requests.filter((request) => today(request) && !changed(request));
  return dropped.length > 0 &&
    !(dropped.every(takenBy(settled)) && dropped.filter(({ downloads }) => downloads).every(takenBy(seen)));
}

/** @param orTried Counts a request for which a pool would try one Node, because it has seen only static ones. */
function takenBy(pools: readonly NamedPool[], orTried = false): (request: Capabilities) => boolean {
  const bidders = biddersFor(pools.map(({ pool, plan }) => ({ pool, offer: plan?.offer })));
  return (request) => claimsTo(request, bidders).some(({ doubtful }) => orTried || !doubtful);
}
