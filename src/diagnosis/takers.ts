// Which pools start Nodes for each kind of waiting request, and the requests for which several do.
import { listed } from "../base/text.ts";
import { claimsTo, takersOf } from "../counting/claims.ts";
import { kedaClaims } from "../counting/keda_rule.ts";
import type { Waiting } from "../counting/queue.ts";
import { COUNT_AS_FLEET, recounting } from "./edits.ts";
import { type Finding, MINUTE, suspect, type Suspicion, total } from "./finding.ts";
import { biddersFor, isUnread, type PlannedPool, resourceKey, type Scene } from "./scene.ts";
import { subjectOf } from "./wording.ts";

/** A deleted resource still counts for nearly this long, beside the one that replaces it. */
const PATIENCE = 2 * MINUTE;

export interface Taken extends Waiting {
  /** At least one. */
  readonly takers: readonly PlannedPool[];
}

/** The kinds that have waited longest, of those that some pool's Nodes can run. */
export function takenKinds(scene: Scene): Taken[] {
  const { plan, pools, maxKinds } = scene;
  const unclaimed = new Set(plan.unclaimed.map(({ request }) => request));
  const bidders = biddersFor(pools.map(({ pool, plan: { offer } }) => ({ pool, offer })));
  const named = new Map(bidders.map(({ member }, i) => [member, pools[i]!]));
  const fixed = pools.filter(({ pool }) => pool.counting === "keda");
  return plan.waiting.filter(({ request }) => !unclaimed.has(request) && !isUnread(scene, request))
    .slice(0, maxKinds).map((kind) => {
      const winners = takersOf(claimsTo(kind.request, bidders)).filter(({ doubtful }) => !doubtful);
      const takers = new Set([
        ...winners.map(({ member }) => named.get(member)!),
        ...fixed.filter(({ pool }) => kedaClaims(pool, kind.request)),
      ]);
      return { ...kind, takers: [...takers] };
    }).filter(({ takers }) => takers.length > 0);
}

/** The pool wants new Nodes, and nothing that is known keeps KEDA from starting them. */
export function isStarting({ plan: { demand }, manifest }: PlannedPool): boolean {
  return demand.newNodes > 0 && demand.active && !manifest?.resource?.pausedBy;
}

export function claimedTwice(taken: () => readonly Taken[], { plan, pools }: Scene): Suspicion[] {
  // Finding the takers is the dearest step of a diagnosis, and the pools' sums show when there is no need.
  const claimed = total(pools.map(({ plan: { demand } }) => ({ count: demand.claimed - demand.placed })));
  const claimable = plan.queued - total(plan.placed) - total(plan.unclaimed);
  return (claimed > claimable ? taken() : []).flatMap(({ request, count, takers }) => {
    const starting = takers.filter(isStarting);
    // One resource's triggers do not add up unless it sums them, which is a finding of its own.
    if (new Set(starting.map(resourceKey)).size < 2) return [];
    const triggers = starting.map(({ name }) => name);
    const { why, ...remedy } = causeOf(starting);
    const problem = `${listed(triggers)} each start Nodes for them, because ${why}`;
    const subject = subjectOf(request, starting.flatMap(({ pool }) => [...pool.required.keys()]).slice(0, 1));
    return suspect("claimed-twice", { count, subject, problem, ...remedy, triggers }, { patience: PATIENCE });
  });
}

function causeOf(rivals: PlannedPool[]): { why: string } & Pick<Finding, "fix" | "edits"> {
  const pools = rivals.map(({ pool }) => pool);
  if (new Set(pools.map(({ description }) => description)).size < pools.length) {
    return {
      why: "they describe the same pool",
      fix: "unless that is meant, pause all but one, and delete those when their tests have ended",
    };
  }
  if (new Set(pools.map(({ namespace }) => namespace)).size > 1) {
    return {
      why: "each namespace keeps the requests that KEDA's rule gives it",
      fix: "unless that is meant, keep the pools of one browser in one namespace",
    };
  }
  return {
    why: "KEDA's rule judges each trigger alone",
    ...recounting(rivals, [COUNT_AS_FLEET], " in each"),
  };
}
