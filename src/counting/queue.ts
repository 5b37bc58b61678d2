// Shares out the queue: first to free slots, and then to the pools that must start Nodes.
import { type Capabilities, likeness } from "./capabilities.ts";
import { biddersOf, claimsTo, type RequestClaim, takersOf } from "./claims.ts";
import { claimLimiter, type Member } from "./contest.ts";
import { facesOf, type Offer } from "./offers.ts";
import type { Holding } from "./ownership.ts";
import { place } from "./placement.ts";
import type { SlotGroup } from "./slot_groups.ts";
import type { Requests, Snapshot } from "./snapshot.ts";

/** Milliseconds that requests wait before a pool in doubt starts one Node, to see what it really offers. */
const DOUBT_TIME = 30_000;

/** Beyond so many kinds of unclaimed request, those that matching cannot tell apart are listed as one. */
const LISTED_APART = 200;

/** So many queued requests of one kind. */
export interface Waiting {
  readonly request: Capabilities;
  readonly count: number;
}

/** One pool's part of the queue. */
export interface Allotment {
  claimed: number;
  placed: number;
  doubtingSince: number | undefined;
}

export interface SharedQueue {
  readonly allotments: Map<Member, Allotment>;
  readonly unclaimed: Waiting[];
  readonly placed: (Waiting & { readonly stereotype: Capabilities })[];
}

/** Who takes one kind of request. */
interface Contest {
  readonly takers: readonly RequestClaim[];
  /** Their slots. */
  readonly home: readonly SlotGroup[];
  /** Some pool will take it once the warm-up is over. */
  readonly heldBack: boolean;
}

/** @param warmingUp A better pool may yet be heard of, so each takes only what KEDA's rule gives it. */
export function allot(
  snapshot: Snapshot,
  groups: readonly SlotGroup[],
  pools: ReadonlyMap<Member, { readonly holding: Holding; readonly offer: Offer }>,
  warmingUp: boolean,
  now: number,
): SharedQueue {
  const bidders = snapshot.requests.length > 0
    ? biddersOf(new Map(pools.entries().map(([member, { offer }]) => [member, offer])))
    : [];
  const limited = claimLimiter("request");
  const contestFor = (request: Capabilities): Contest => {
    const claims = limited(claimsTo(request, bidders));
    const takers = takersOf(warmingUp ? claims.filter(({ byKeda }) => byKeda) : claims);
    const home = takers.flatMap(({ member }) => pools.get(member)!.holding.groups);
    return { takers, home, heldBack: takers.length === 0 && claims.some(({ doubtful }) => !doubtful) };
  };
  const likenessOf = likeness([
    ...groups.map(({ stereotype }) => stereotype.further),
    ...bidders.flatMap((
      { member: { pool }, faces },
    ) => [pool.required, pool.says.further, ...faces.map(({ further }) => further)]),
  ]);
  const byLikeness = new Map<string, Contest>();
  const contests = new Map(snapshot.requests.map((requests) => [
    requests,
    byLikeness.getOrInsertComputed(
      likenessOf(requests.capabilities),
      () => contestFor(requests.capabilities),
    ),
  ]));

  const faces = new Map(groups.map((group) => [group, new Set([group.stereotype])]));
  for (const [{ pool }, { holding }] of pools) {
    for (const group of holding.groups) {
      for (const face of facesOf(pool, [group.stereotype])) faces.get(group)!.add(face);
    }
  }
  const placements = place(snapshot.queue, groups, {
    facesOf: (group) => [...faces.get(group)!],
    homeOf: (requests) => contests.get(requests)!.home,
  });

  const allotments = new Map<Member, Allotment>(
    pools.keys().map((member) => [member, { claimed: 0, placed: 0, doubtingSince: undefined }]),
  );
  const unclaimed = new Map<Requests | Contest, Waiting>();
  for (const [requests, contest] of contests) {
    const { takers, heldBack } = contest;
    const placed = placements.get(requests)?.count ?? 0;
    const left = requests.count - placed;
    let taken = heldBack;
    for (const { member, doubtful } of takers) {
      const allotment = allotments.get(member)!;
      if (!doubtful) {
        allotment.claimed += requests.count;
        allotment.placed += placed;
        taken = true;
      } else if (left > 0 && allotment.doubtingSince === undefined) {
        allotment.doubtingSince = member.memory.doubtingSince ?? now;
        if (now - allotment.doubtingSince >= DOUBT_TIME) allotment.claimed++;
      }
    }
    if (left === 0 || taken) continue;
    const kind = unclaimed.size < LISTED_APART ? requests : contest;
    unclaimed.set(kind, { request: requests.capabilities, count: left + (unclaimed.get(kind)?.count ?? 0) });
  }
  const placed = [...placements].map(([{ capabilities }, slots]) => ({ request: capabilities, ...slots }));
  return { allotments, unclaimed: [...unclaimed.values()], placed };
}
