// Shares out the requests that no free slot takes, and records who takes each and why.
import { type Capabilities, likeness } from "../match/capabilities.ts";
import { prefer } from "../match/criteria.ts";
import { gridMatches } from "../match/grid_matcher.ts";
import { kedaClaims } from "../match/keda_rule.ts";
import type { SlotGroup } from "../own/slot_groups.ts";
import type { Requests } from "../snapshot.ts";
import { candidatesAmong } from "./candidates.ts";
import { better, choicesFor, linesOf } from "./choices.ts";
import type { Member } from "../offer/member.ts";
import type { Placed } from "./placement.ts";
import { poolsToTry } from "./trials.ts";
import { give, Portion, type Taker } from "./portions.ts";

/** So many queued requests of one kind that no free slot takes, and what becomes of them. */
export interface Waiting {
  readonly request: Capabilities;
  readonly count: number;
  /**
   * - `taken`: a pool starts Nodes that can run them.
   * - `warm-up`: one will, once the scaler knows the fleet.
   * - `static`: only busy Nodes of no pool can run them.
   * - `unclaimed`: nothing is known to be able to.
   */
  readonly fate: "taken" | "warm-up" | "static" | "unclaimed";
  readonly takers: readonly Taker[];
  /** The places in the fleet of the pools that start a trial Node now and then, to see whether it can run them. */
  readonly trying: readonly number[];
}

/** Nothing can run them, and no pool starts Nodes for them in vain. */
export function isUnclaimed({ fate, takers }: Waiting): boolean {
  return fate === "unclaimed" && takers.length === 0;
}

/** A snapshot's queue, once free slots have taken their part. */
export interface Queue {
  readonly requests: readonly Requests[];
  readonly placed: ReadonlyMap<Requests, Placed>;
  readonly groups: readonly SlotGroup[];
  /** A better pool may yet be heard of, so each takes only what KEDA's rule gives it. */
  readonly warmingUp: boolean;
  readonly now: number;
}

export function shareOut(
  queue: Queue,
  members: readonly Member[],
): { portions: Portion[]; waiting: Waiting[] } {
  const { requests, placed, groups, warmingUp, now } = queue;
  const portions = members.map((member) => new Portion(member));
  const withKedasNumber = members.filter(({ offers }) =>
    offers.some(({ trigger }) => trigger.counting === "keda")
  );
  const candidatesFor = candidatesAmong(members);
  const waiting: Waiting[] = [];

  for (const alike of groupAlike(requests, groups, members)) {
    const { capabilities: sample } = alike[0]!;
    const candidates = candidatesFor(sample);
    const choices = choicesFor(sample, candidates);
    const possible = linesOf(choices, sample, now);
    const lines = warmingUp ? linesOf(choices.filter(({ byKeda }) => byKeda), sample, now) : possible;
    const chosen = new Set(choices.map(({ member }) => member));
    const inVain = withKedasNumber.filter((member) =>
      !chosen.has(member) &&
      member.offers.some(({ trigger }) => trigger.counting === "keda" && kedaClaims(trigger, sample))
    );
    for (const line of lines) {
      for (const choice of line) portions[choice.member.index]!.wasChosen ||= better(choice, line[0]!) === 0;
    }
    let trying: number[] | undefined;
    const fate = lines.length > 0 ? "taken" : possible.length > 0 ? "warm-up" : undefined;

    for (const kind of alike) {
      const onFreeSlots = placed.get(kind)?.count ?? 0;
      const count = kind.count - onFreeSlots;
      for (const [first] of lines) portions[first!.member.index]!.placed += onFreeSlots;
      if (lines[0]) portions[lines[0][0]!.member.index]!.credited += onFreeSlots;
      if (count === 0) continue;
      if (warmingUp) { for (const { member } of possible.flat()) portions[member.index]!.possible += count; }
      const byLine = lines.map((line) => give(count, line, portions));
      credit(count, byLine[0] ?? [], portions);
      const takers = [
        ...byLine.flat(),
        ...inVain.map(({ index }) => ({ pool: index, count, why: "in-vain" as const })),
      ];
      if (!warmingUp && (!fate || takers.some(({ why }) => why === "full"))) {
        const others = candidates.filter((member) => !chosen.has(member));
        trying ??= poolsToTry(sample, others, now).map(({ index }) => index);
        for (const index of trying) portions[index]!.mustTry = true;
      }
      const request = kind.capabilities;
      waiting.push({
        request,
        count,
        takers,
        trying: trying ?? [],
        fate: fate ?? withoutPool(request, groups, members),
      });
    }
  }
  return { portions, waiting };
}

/** A pool with KEDA's number takes all the requests, and is credited with only those that no other pool has. */
function credit(count: number, takers: readonly Taker[], portions: readonly Portion[]): void {
  for (const taker of takers.filter(({ why }) => why !== "also").sort(prefer(({ why }) => why !== "keda"))) {
    const share = Math.min(count, taker.count);
    portions[taker.pool]!.credited += share;
    count -= share;
  }
}

/** Requests that differ only in values that no Node and no trigger has get the same answers, so one is asked for all. */
function groupAlike(
  requests: readonly Requests[],
  groups: readonly SlotGroup[],
  members: readonly Member[],
): Iterable<Requests[]> {
  if (requests.every(({ capabilities }) => capabilities.extras.size === 0)) {
    return requests.map((each) => [each]);
  }
  const offers = members.flatMap(({ offers }) => offers);
  const likenessOf = likeness([
    ...groups.map(({ stereotype }) => stereotype.extras),
    ...offers.flatMap(({ trigger }) => [trigger.required, trigger.stereotype.extras]),
    ...offers.flatMap(({ stereotypes }) => stereotypes.map(({ extras }) => extras)),
  ]);
  return Map.groupBy(requests, ({ capabilities }) => likenessOf(capabilities)).values();
}

/** A Node that a pool counts is that pool's, and if the pool's trigger turns the request down, no more will come. */
function withoutPool(
  request: Capabilities,
  groups: readonly SlotGroup[],
  members: readonly Member[],
): Waiting["fate"] {
  const hasStaticNode = groups.some((group) =>
    gridMatches(group.stereotype, request) && group.slots.some(({ node }) => node.status === "up") &&
    !members.some(({ holding }) => holding.groups.includes(group))
  );
  return hasStaticNode ? "static" : "unclaimed";
}
