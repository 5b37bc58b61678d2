// A pool has one number, however many triggers it has. One trigger carries that number and the others read 0, which is
// right whether KEDA takes the largest of them or their sum. The server, its pages and `explain` all ask this file.
import type { PoolPlan } from "../plan.ts";
import type { Pool } from "../pool.ts";
import { mayBeReplicas } from "../own/census.ts";
import { type Demand, NO_DEMAND } from "./number.ts";

/** The places of a pool's triggers, in the order in which they come to carry its number. */
export function inCarryingOrder({ triggers }: Pool): number[] {
  return triggers.keys().toArray().sort((i, j) => {
    const [a, b] = [triggers[i]!, triggers[j]!];
    // A trigger with KEDA's number has one of its own, and so cannot speak for the pool.
    return Number(a.counting === "keda") - Number(b.counting === "keda") ||
      Number(a.rank > b.rank) - Number(a.rank < b.rank);
  });
}

/**
 * What KEDA is told for the trigger at this place in its pool.
 *
 * @param carries Whether another trigger can be relied on to carry the number. By default, any that comes first can.
 */
export function demandFor(
  pool: Pool,
  { census, numbers }: PoolPlan,
  place: number,
  carries = (_other: number, comesFirst: boolean): boolean => comesFirst,
): Demand {
  const { counting, includeOngoingSessions } = pool.triggers[place]!;
  const { demand } = numbers[place]!;
  // An HPA takes the largest, and a zero there could remove busy replicas.
  if (pool.triggers.length === 1 || counting === "keda" || mayBeReplicas(census)) return demand;
  const alike = inCarryingOrder(pool).filter((i) =>
    pool.triggers[i]!.counting === counting &&
    pool.triggers[i]!.includeOngoingSessions === includeOngoingSessions
  );
  const own = alike.indexOf(place);
  return alike.some((other, i) => i !== own && carries(other, i < own)) ? NO_DEMAND : demand;
}
