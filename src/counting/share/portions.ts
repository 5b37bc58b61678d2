// Gives requests to the best pool that has room for them.
import { better, type Choice } from "./choices.ts";
import type { Member } from "../offer/member.ts";

/** How many of a pool's stand-ins are listed. A queue may overflow through a thousand pools. */
const MAX_STAND_INS = 3;

/** One pool's part of the queue. */
export class Portion {
  /** Requests that free slots will take, and those that it must start Nodes for. */
  placed = 0;
  waiting = 0;
  /** Those of the waiting requests that another late pool is asked for too. */
  shared = 0;
  /** Its requests, where each of the queue counts for one pool at most. */
  credited = 0;
  /** It had no room for some requests. */
  overflows = false;
  /** It was the first choice of some request. */
  wasChosen = false;
  /** The first few pools that took requests for which it had no room. */
  readonly standIns = new Set<Member>();
  /** Requests that no pool takes are waiting for it to start a trial Node. */
  mustTry = false;
  /** In the warm-up: the requests that a scaler which knows the whole fleet may be giving it. */
  possible = 0;
  readonly member: Member;

  constructor(member: Member) {
    this.member = member;
  }

  /** How many more requests it can be counted on for. */
  get room(): number {
    const { maxNodes, health, present, size } = this.member;
    return (Math.min(maxNodes, health.trusted) - present) * size - this.waiting;
  }

  /** Its Nodes, with those that it must start. */
  get load(): number {
    return this.member.present + this.waiting / this.member.size;
  }

  take(count: number, why: Taker["why"]): Taker {
    this.waiting += count;
    if (why === "also") this.shared += count;
    return { pool: this.member.index, count, why };
  }
}

/** So many requests of one kind that go to one pool. */
export interface Taker {
  /** Its place in the fleet. */
  readonly pool: number;
  readonly count: number;
  /**
   * - `chosen`: it is the first choice, or equal to that.
   * - `stand-in`: the first choice has no room.
   * - `full`: no pool has room.
   * - `also`: the same, and another pool has them as `full`. All late pools are asked, since any may mend.
   * - `keda`: its trigger has KEDA's number.
   * - `in-vain`: the same, but its Nodes cannot run them.
   */
  readonly why: "chosen" | "stand-in" | "full" | "also" | "keda" | "in-vain";
}

/**
 * @param line The first choice, and then the pools that may stand in for it.
 * @param portions In the fleet's order.
 */
export function give(count: number, line: readonly Choice[], portions: readonly Portion[]): Taker[] {
  const portionOf = ({ member }: Choice): Portion => portions[member.index]!;
  const { keda = [], fleet = [] } = Object.groupBy(line, ({ trigger }) => trigger.counting);
  // A pool with KEDA's number asks for them all whatever we say, but others stand in for what it has no room for.
  let left = count - Math.min(count, Math.max(0, ...keda.map((choice) => portionOf(choice).room)));
  const takers = keda.map((choice) => portionOf(choice).take(count, "keda"));

  const full: Portion[] = [];
  let unrelieved: Portion[] = [];
  for (const equals of runsOfEquals(fleet)) {
    if (left === 0) break;
    const shares = shareAmong(equals.map(portionOf), left);
    const filled = equals.map(portionOf).filter(({ room }) => room <= 0);
    full.push(...filled);
    unrelieved.push(...filled);
    for (const [{ member }, share] of shares) {
      left -= share;
      takers.push({ pool: member.index, count: share, why: equals[0] === line[0] ? "chosen" : "stand-in" });
      unrelieved = unrelieved.filter(({ standIns }) => standIns.size < MAX_STAND_INS);
      for (const other of unrelieved) {
        if (other.member === member) continue;
        other.standIns.add(member);
        other.overflows = true;
      }
    }
  }
  if (left === 0) return takers;
  for (const portion of full) portion.overflows = true;
  // Any pool that is held back only by its health may be the one that mends, so each of those is asked.
  const late = full.filter(({ member, load }) => load < member.maxNodes);
  const asked = late.length > 0 ? late : full.slice(0, 1);
  return [...takers, ...asked.map((portion, i) => portion.take(left, i === 0 ? "full" : "also"))];
}

function runsOfEquals(line: readonly Choice[]): Iterable<Choice[]> {
  let first = line[0]!;
  return Map.groupBy(line, (choice) => first = better(first, choice) === 0 ? first : choice).values();
}

/** Gives a Node's worth of requests at a time to the pool with the least load, while any has room. */
function shareAmong(equals: readonly Portion[], count: number): Map<Portion, number> {
  const shares = new Map<Portion, number>();
  for (let open = equals; count > 0 && (open = open.filter(({ room }) => room > 0)).length > 0;) {
    const least = open.reduce((a, b) => b.load < a.load ? b : a);
    const share = Math.min(count, least.room, open.length > 1 ? least.member.size : Infinity);
    least.waiting += share;
    count -= share;
    shares.set(least, (shares.get(least) ?? 0) + share);
  }
  return shares;
}
