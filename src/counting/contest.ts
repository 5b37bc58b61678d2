import { ScalerError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { PoolMemory } from "./memory.ts";
import type { Pool } from "./pool.ts";

/** One trigger of the fleet. */
export interface Member {
  readonly pool: Pool;
  /** It is in its first poll, so it may be an edit of another trigger of its resource. */
  readonly isNew: boolean;
  readonly memory: PoolMemory;
}

/** A member's claim to a Node or a request. */
export interface Claim {
  readonly member: Member;
  /** The first place where two ranks differ decides between them, and the higher wins. */
  readonly rank: readonly (number | boolean)[];
}

/**
 * The best claim, and those of the triggers that describe the same pool. A tie goes to the first description in
 * the alphabet, so the order in which triggers poll changes nothing.
 */
export function winnersOf<C extends Claim>(claims: readonly C[]): C[] {
  const ranked = claims.toSorted(bestFirst);
  return ranked.filter(({ member }) =>
    ranked.find((rival) => !mayReplace(member, rival.member))!.member.pool.description ===
      member.pool.description
  );
}

/** KEDA announces no edit. Until it shows which this is, a new trigger must not lose to what it may replace. */
function mayReplace({ isNew, pool }: Member, { pool: other }: Member): boolean {
  return isNew && pool !== other && pool.resource === other.resource && pool.namespace === other.namespace;
}

function bestFirst(a: Claim, b: Claim): number {
  const place = a.rank.findIndex((value, i) => value !== b.rank[i]);
  if (place >= 0) return Number(b.rank[place]) - Number(a.rank[place]);
  const [ours, theirs] = [a.member.pool.description, b.member.pool.description];
  return Number(ours > theirs) - Number(ours < theirs);
}

/** Gives a function that passes lists of claims on, until they add up to more than a plan has time and memory for. */
export function claimLimiter(things: string): <C extends Claim>(claims: C[]) => C[] {
  let total = 0;
  return (claims) => {
    if ((total += claims.length) <= LIMITS.claims) return claims;
    const limit = `the limit of ${LIMITS.claims} pairs of a kind of ${things} and a pool that fits it`;
    throw new ScalerError("limit", `is past ${limit}; make the triggers differ, or delete some`);
  };
}
