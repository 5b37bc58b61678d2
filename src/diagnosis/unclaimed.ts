// Requests that no pool starts a Node for that can run them.
import type { Capabilities } from "../counting/capabilities.ts";
import { type Bidder, claimsTo, takersOf } from "../counting/claims.ts";
import type { Unclaimed } from "../counting/details.ts";
import { gridMatches } from "../counting/grid_matcher.ts";
import type { Plan } from "../counting/plan.ts";
import { isOwnBrowser } from "../counting/pool.ts";
import type { Waiting } from "../counting/queue.ts";
import { COUNT_AS_FLEET, recounting } from "./edits.ts";
import { stoppedPolling } from "./failures.ts";
import { suspect, type Suspicion, total } from "./finding.ts";
import { allows, meetsConditions, nearest } from "./nearest.ts";
import { remedyFor } from "./remedies.ts";
import { biddersFor, isUnread, type Scene } from "./scene.ts";
import { inDoubt, startedInVain } from "./will_not_run.ts";
import { describeDifferences, differencesOf, subjectOf } from "./wording.ts";

/** How many queued requests no trigger claims. Those that KEDA's number starts Nodes for in vain are claimed. */
export function unclaimedTotal({ unclaimed }: Plan): number {
  return total(unclaimed.filter(({ kedaPool }) => kedaPool === undefined));
}

export function unclaimedRequests(scene: Scene): Suspicion[] {
  const { plan, silent, maxKinds } = scene;
  const kinds = plan.unclaimed.filter(({ request }) => !isUnread(scene, request));
  if (kinds.length === 0) return [];
  const absent = biddersFor(silent.map(({ pool, memory }) => ({ pool, offer: memory.nodes?.offer })));
  const byOwner = Map.groupBy(kinds.slice(0, maxKinds), ({ request }) => silent[ownerOf(request, absent)]);
  const found = [...byOwner].flatMap(([owner, kinds]) =>
    owner ? stoppedPolling(owner, total(kinds)) : kinds.map((kind) => explain(kind, scene))
  );
  const hasMore = kinds.length > maxKinds && found.some(({ certain }) => certain);
  return hasMore ? [...found, theRest(kinds.slice(maxKinds), maxKinds)] : found;
}

/** The place of the bidder that would take the request, or -1. */
function ownerOf(request: Capabilities, bidders: Bidder[]): number {
  const [claim] = takersOf(claimsTo(request, bidders));
  return bidders.findIndex(({ member }) => member === claim?.member);
}

function explain(kind: Unclaimed, scene: Scene): Suspicion {
  const { request, kedaPool } = kind;
  if (kedaPool !== undefined) return startedInVain(kind, scene.pools[kedaPool]!, scene);
  if (hasStaticNode(request, scene)) return forOtherNodes(kind);
  const meant = scene.pools.filter(({ pool, plan }) =>
    plan.offer.source !== "trigger" && pool.counting === "fleet" && allows(pool, request)
  );
  return meant.length > 0 ? inDoubt(kind, meant, scene) : nobodys(kind, scene);
}

/** A Node that a pool counts is no static one if it is a pod, or if only the pool's trigger turns the request down. */
function hasStaticNode(request: Capabilities, { plan, pools }: Scene): boolean {
  return plan.nodeKinds.some((kind) =>
    kind.up > 0 && gridMatches(kind.stereotype, request) &&
    kind.pools.map((i) => pools[i]!.pool).every((pool) =>
      !kind.workload && pool.counting === "fleet" && meetsConditions(pool, request)
    )
  );
}

function nobodys({ request, count }: Waiting, { pools }: Scene): Suspicion {
  const gap = nearest(pools, request);
  const { named, stereotype, keys } = gap;
  const { name, pool, plan } = named;
  const offered = {
    ...stereotype,
    downloads: stereotype.downloads && pool.downloads,
    further: new Map([...stereotype.further, ...pool.required]),
  };
  const differences = differencesOf(keys, request, offered);
  const where = plan.offer.source === "trigger" ? "in the trigger" : "in the pool";
  const subject = subjectOf(request, keys);
  if (keys.includes("browserName") && !isOwnBrowser(pool, request) && !request.empty) {
    const words = { problem: "no trigger names this browser", ...remedyFor(request, gap, pools, false) };
    return suspect("unclaimed", { count, subject, ...words, triggers: [] }, { key: subject });
  }
  const words = keys.length === 0 && pool.counting === "keda"
    ? {
      problem: `${name} could take them, but it counts by KEDA's rule, to which a blank field is no wildcard`,
      ...recounting([named], [COUNT_AS_FLEET], ` in ${name}`),
    }
    : {
      problem: `nearest is ${name}: ${describeDifferences(differences, "in the request", where)}`,
      ...remedyFor(request, gap, pools, false),
    };
  return suspect("unclaimed", { count, subject, ...words, triggers: [name], differences });
}

/** Static Nodes are meant to have a queue, so a running scaler never reports this. */
function forOtherNodes({ request, count }: Waiting): Suspicion {
  return suspect("unclaimed", {
    count,
    subject: subjectOf(request, []),
    problem: "only busy Nodes that no trigger scales, such as static ones, can run them",
    fix: "add more such Nodes, or a pool of them, if the wait is too long",
    triggers: [],
  }, { certain: false, patience: Infinity });
}

function theRest(kinds: readonly Waiting[], explained: number): Suspicion {
  return suspect("unclaimed", {
    count: total(kinds),
    subject: "other kinds of request",
    problem: `only the ${explained} kinds that have waited longest are explained`,
    fix: "mend those first",
    triggers: [],
  });
}
