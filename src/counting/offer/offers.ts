// What a pool's next Node will be able to run. That is a hint: the next Node that comes corrects it.
import type { Capabilities } from "../match/capabilities.ts";
import { gridMatches } from "../match/grid_matcher.ts";
import type { Trigger } from "../match/trigger.ts";
import { describes, meetsConditions, mightRun, spellingsOf, withAliases } from "../match/trigger_words.ts";
import type { SlotGroup } from "../own/slot_groups.ts";

/** Milliseconds after a pool's last Node at which its Nodes are forgotten, for its image may have moved. */
const FORGET_AFTER = 600_000;
/** Enough for any one Node. Static Nodes that a pool takes for its own may have thousands. */
const MAX_STEREOTYPES = 64;

/** What a pool's newest Nodes have shown. */
export interface SeenNodes {
  readonly stereotypes: readonly Capabilities[];
  /** The name that their pods bore, if all had the same. */
  readonly workload: string | undefined;
  readonly slots: number;
  /** The scaler saw them come. If it saw none come, it goes by the Nodes that are there, but only while they stay. */
  readonly hasArrived: boolean;
  /** The most sessions that one of the pool's Nodes has had at once, and whether any drained while it had some. */
  readonly mostSessions: number;
  readonly drains: boolean;
  /** When the pool last had a Node, and what its triggers described then. */
  readonly at: number;
  readonly descriptions: string;
}

/**
 * @param live All of the pool's slots.
 * @param arrived Those on the Nodes that have just come.
 */
export function seenNodesOf(
  triggers: readonly Trigger[],
  before: SeenNodes | undefined,
  live: readonly SlotGroup[],
  arrived: readonly SlotGroup[],
  now: number,
): SeenNodes | undefined {
  const descriptions = triggers.map(({ description }) => description).sort().join();
  const kept = before?.descriptions === descriptions && now - before.at < FORGET_AFTER ? before : undefined;
  const hasArrived = arrived.length > 0 || (kept?.hasArrived ?? false);
  // A busy Node that contradicts the triggers may be from before an edit. An idle one shows what more would be like.
  const isTelling = ({ stereotype, slots }: SlotGroup): boolean =>
    triggers.some((trigger) => describes(trigger, stereotype)) ||
    slots.some(({ node }) => node.status === "up" && node.sessionCount === 0);
  const newest = arrived.length > 0 ? shapeOf(arrived) : hasArrived ? kept : shapeOf(live.filter(isTelling));
  if (!newest) return undefined;
  let { mostSessions = 1, drains = false } = kept ?? {};
  for (const { workload, slots } of live) {
    for (const { node: { status, sessionCount } } of slots) {
      mostSessions = Math.max(mostSessions, sessionCount);
      drains ||= status === "draining" && sessionCount > 0 && workload?.kind !== "replica";
    }
  }
  return {
    ...newest,
    hasArrived,
    mostSessions,
    drains,
    descriptions,
    at: live.length > 0 ? now : kept?.at ?? now,
  };
}

/** The browser with the fewest slots gives the size, because too many Nodes are safer than too few. */
function shapeOf(
  groups: readonly SlotGroup[],
): Pick<SeenNodes, "stereotypes" | "workload" | "slots"> | undefined {
  if (groups.length === 0) return undefined;
  const names = new Set(groups.map(({ workload }) => workload?.name));
  const slots = groups.flatMap(({ slots }) => slots).reduce(
    (least, { node, total }) => Math.min(least, node.maxSession, total),
    Infinity,
  );
  return {
    stereotypes: [...new Set(groups.map(({ stereotype }) => stereotype))].slice(0, MAX_STEREOTYPES),
    workload: names.size === 1 ? [...names][0] : undefined,
    slots: Math.max(1, slots),
  };
}

/** How many requests a new Node takes. A Job may drain after one session, however many slots it has. */
export function sizeOf(seen: SeenNodes | undefined): number {
  if (!seen) return 1;
  return seen.drains ? Math.min(seen.slots, seen.mostSessions) : seen.slots;
}

/** What one trigger of a pool offers to requests. */
export interface Offer {
  readonly trigger: Trigger;
  readonly stereotypes: readonly Capabilities[];
  /** The stereotypes are those of Nodes, and not the trigger's words. */
  readonly isSeen: boolean;
}

export function offerOf(trigger: Trigger, seen: SeenNodes | undefined): Offer {
  const { stereotype } = trigger;
  const stereotypes = seen?.stereotypes.flatMap((each) => withAliases(trigger, each)) ??
    spellingsOf(stereotype.name).map((name) => ({ ...stereotype, name }));
  return { trigger, stereotypes, isSeen: seen !== undefined };
}

/** A pool can hope to run a request when no Node has been seen, and its trigger leaves open what is asked for. */
export function chanceOf(offer: Offer, request: Capabilities): "sure" | "hoped" | undefined {
  if (!meetsConditions(offer.trigger, request)) return undefined;
  if (offer.stereotypes.some((stereotype) => gridMatches(stereotype, request))) return "sure";
  return !offer.isSeen && mightRun(offer.trigger, request) ? "hoped" : undefined;
}
