// What keeps the page from giving an all-clear, though it is no fault, or none yet.
import { listed, plural } from "../base/text.ts";
import type { PoolPlan } from "../counting/plan.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { MINUTE, total } from "../diagnosis/symptom.ts";
import { duration } from "../diagnosis/wording.ts";
import type { FleetPlan } from "../fleet/fleet_plan.ts";
import type { Poller } from "../fleet/poller.ts";

/** A request may go unseen for this long, and then wait this long, so none waits two minutes without a word. */
const LONG = MINUTE;

export interface Note {
  readonly text: string;
  /** The names of the triggers that it is about. */
  readonly triggers: string[];
}

export function nameOf({ label }: Poller): string {
  return `${label.namespace}/${label.name}`;
}

/** The little that must be kept of a plan, which is large, to compare the next one with it. */
export interface Mark extends Pick<FleetPlan, "at" | "version"> {
  readonly unclaimed: number;
}

/** The Grid tells no request's age, and a pool times only those that it has had in view. */
export function isBreak(last: Mark, next: Mark): boolean {
  return next.version !== last.version || next.at - last.at > LONG || next.unclaimed < last.unclaimed;
}

/** @param lastBreak When the scaler last began afresh to time the waiting requests. */
export function notesOf(
  { plan, pools, at }: FleetPlan,
  findings: Finding[],
  lastBreak: number,
  now: number,
): Note[] {
  // The findings about requests that nothing runs name the nearest pool, whose own requests they say nothing of.
  const { unrun = [], others = [] } = Object.groupBy(
    findings.filter(({ effect }) => effect === "blocks"),
    ({ type }) => type === "unclaimed" || type === "will-not-run" ? "unrun" : "others",
  );
  const blocked = new Set(others.flatMap(({ triggers }) => triggers));
  const names = pools.map(({ pollers }) => nameOf(pollers[0]!));
  const ofPools = plan.pools.flatMap((pool, place) => {
    const [name, standIns] = [names[place]!, pool.standIns.map((other) => names[other]!)];
    const text = blocked.has(name) && standIns.length === 0 ? undefined : aboutPool(pool, standIns, at, now);
    return text ? { text: `${name} ${text}`, triggers: [name] } : [];
  });

  const { taken, static: forStatic, unclaimed = [] } = Object.groupBy(plan.waiting, ({ fate }) => fate);
  const unexplained = total(unclaimed) - total(unrun);
  const timed = duration(now - lastBreak);
  const ofGrid = [
    forStatic && `Only busy static Nodes can run ${plural(total(forStatic), "request")}.`,
    unexplained > 0 && `No pool that is polling can run ${plural(unexplained, "request")}.`,
    now - at > LONG && `No trigger has polled for ${duration(now - at)}: the numbers are that old.`,
    taken && now - lastBreak < 2 * LONG &&
    `The queue has been timed for only ${timed}, so requests may have waited longer than is shown. ` +
      "If tests are timing out, give explain the pods now.",
  ];
  return [...ofPools, ...ofGrid.flatMap((text) => text ? { text, triggers: [] } : [])];
}

/** Completes a sentence that begins with the pool's name. @param at The time of the plan. */
function aboutPool({ past }: PoolPlan, standIns: string[], at: number, now: number): string | undefined {
  const { health: { state, since }, deliveries: { lastArrived, owed }, waitingSince } = past;
  const asked = owed[0]?.at ?? now;
  const help = standIns.length > 0 ? ` Standing in: ${listed(standIns)}.` : "";
  if (state === "mending") {
    return `has been mending for ${duration(at - since)}: its Nodes come again.${help}`;
  }
  if (state === "late") {
    const last = lastArrived > since
      ? `Its last Node came ${duration(at - lastArrived)} ago.`
      : "No Node has come since.";
    return `has been late for ${duration(at - since)}. ${last}${help}`;
  }
  return waitingSince !== undefined && now - asked > LONG
    ? `has waited ${duration(now - asked)} for a Node.`
    : undefined;
}
