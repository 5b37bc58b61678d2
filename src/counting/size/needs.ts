// How many Nodes each pool needs, given its part of the queue.
import { afterAsking, overdueSince } from "../offer/deliveries.ts";
import { arrivalTime } from "../offer/pace.ts";
import { type Census, censusOf } from "../own/census.ts";
import { byNode } from "../own/slot_groups.ts";
import { fullName, type Past } from "../pool.ts";
import { rivalry } from "../share/choices.ts";
import type { Member } from "../offer/member.ts";
import type { Portion } from "../share/portions.ts";
import { sparesFor } from "./spares.ts";
import { turnoverOf } from "./turnover.ts";

/**
 * The Grid gives any idle Node to any request that fits, so a pinned pool's spares also run the plain pool's tests,
 * which then look like its own. Such a pool keeps spares for this many milliseconds after its last own request.
 */
const SPARES_LAPSE = 60_000;

/** What a pool needs, in Nodes. */
export interface Need {
  readonly portion: Portion;
  readonly census: Census;
  readonly newNodes: number;
  readonly spare: number;
  /** All that it should start: the new Nodes, the spares that it lacks, and more if it is late. */
  readonly toStart: number;
  /**
   * Those of them that make it active, which spares do not. In the warm-up it is all that another scaler instance may be
   * asking for, since KEDA can take the metric from that instance and the activity from this one.
   */
  readonly urgent: number;
  /** Its past, as this plan leaves it. */
  readonly past: Omit<Past, "wasWarm">;
}

/** The HPA ignores a metric within a tenth of its replicas, so it takes this many more to move it. */
export function pastTolerance(replicas: number): number {
  return Math.floor(replicas / 10) + 1;
}

export function needsOf(portions: readonly Portion[], now: number): Need[] {
  const hasRival = rivalry(portions.map(({ member }) => member));
  const stuck = Map.groupBy(
    portions.filter((each) => isStuck(each, now)),
    ({ member }) => member.pool.namespace,
  );
  return portions.map((portion) => {
    // Tests come before spares, which may be holding the quota that another pool of the namespace needs.
    const othersWait = stuck.get(portion.member.pool.namespace)?.some((other) => other !== portion) ?? false;
    return needOf(portion, hasRival, othersWait, now);
  });
}

/** A Node is overdue, and the pool has requests that no other takes in its place. */
function isStuck({ member, waiting }: Portion, now: number): boolean {
  return waiting > 0 && overdueSince(member.deliveries, now) !== undefined;
}

/**
 * How many more Nodes a stuck pool is asked for. That gets it past the HPA's tolerance, and past pods that KEDA takes to
 * be on their way when they are really ending, stuck or lost.
 */
function pastObstacles({ deliveries, present }: Member): number {
  return Math.max(pastTolerance(present), deliveries.lostJobs?.count ?? 0);
}

function needOf(
  portion: Portion,
  hasRival: (member: Member) => boolean,
  othersWait: boolean,
  now: number,
): Need {
  const { member, placed, waiting, standIns, mustTry } = portion;
  const { pool, holding, deliveries, health, size, present, trialAt, maxNodes } = member;
  const census = censusOf(holding.groups);
  const newNodes = Math.max(Math.ceil(waiting / size), Number(mustTry && now >= trialAt));

  const spares = pool.triggers.find(({ spareNodes, counting }) => spareNodes && counting === "fleet")
    ?.spareNodes;
  const turnover = spares === "auto"
    ? turnoverOf(pool.past?.turnover, byNode(holding.groups), placed + waiting, now)
    : undefined;
  const wanted = sparesFor(
    spares,
    { census, newNodes, size, turnover, arrivalTime: arrivalTime(deliveries.pace) },
    now,
  );
  const lastChosen = portion.wasChosen ? now : pool.past?.lastChosen ?? now;
  const haveLapsed = wanted > 0 && now - lastChosen >= SPARES_LAPSE && hasRival(member);
  const spare = othersWait || haveLapsed ? 0 : wanted;

  // One more Node shows when a late pool has mended.
  const isRelieved = standIns.size > 0 && health.state === "late" && present + newNodes < maxNodes;
  const extra = isStuck(portion, now) ? pastObstacles(member) : Number(isRelieved);
  const toStart = newNodes + Math.max(extra, spare - census.ready);
  const urgent = Math.max(newNodes + Number(isRelieved), Math.ceil(portion.possible / size));

  // A pool that says what its maximum is cannot be late beyond that.
  const owed = Math.max(0, Math.min(newNodes, maxNodes - present));
  const past = {
    ownership: holding.ownership,
    seen: member.seen,
    deliveries: afterAsking(
      deliveries,
      { asked: toStart, owed, isLate: health.state === "late", isRelieved },
      now,
    ),
    health,
    lastOverflow: portion.overflows && health.trusted < maxNodes ? now : pool.past?.lastOverflow ?? -Infinity,
    standIns: standIns.size > 0 || portion.overflows || health.state === "sound"
      ? [...standIns].map(({ pool }) => fullName(pool))
      : pool.past?.standIns ?? [],
    version: member.version,
    turnover,
    trialAt: mustTry ? trialAt : undefined,
    lastChosen,
    waitingSince: waiting > 0 ? pool.past?.waitingSince ?? now : undefined,
  };
  return { portion, census, newNodes, spare, toStart, urgent, past };
}
