// What keeps the page from giving an all-clear, though it is no fault, or none yet.
import { listed, plural } from "../base/text.ts";
import { type Finding, MINUTE, total } from "../diagnosis/finding.ts";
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

/** The Grid tells no request's age, and a pool times only those that it has had in view. */
export function isBreak(last: FleetPlan, next: FleetPlan): boolean {
  return next.version !== last.version || next.at - last.at > LONG ||
    next.plan.unclaimed < last.plan.unclaimed;
}

export function* notesOf(
  { plan, pools, at }: FleetPlan,
  findings: Finding[],
  lastBreak: number,
  now: number,
): Generator<Note> {
  const note = (text: string, ...triggers: string[]): Note => ({ text, triggers });
  // The findings about requests that nothing runs name the nearest pool, which is not at fault.
  const { unrun = [], others = [] } = Object.groupBy(
    findings.filter(({ effect }) => effect === "blocks"),
    ({ type }) => type === "unclaimed" || type === "will-not-run" ? "unrun" : "others",
  );
  const blocked = new Set(others.flatMap(({ triggers }) => triggers));
  const names = pools.map(({ pollers }) => nameOf(pollers[0]!));
  for (const [place, { standIns, past }] of plan.pools.entries()) {
    const [name, { health, deliveries: { owed: [asked = now] } }] = [names[place]!, past];
    if (health.state === "late" && standIns.length > 0) {
      const [time, takers] = [duration(at - health.since), listed(standIns.map((other) => names[other]!))];
      yield note(`${name} has been short of Nodes for ${time}. Standing in: ${takers}.`, name);
    } else if (past.waitingSince === undefined || blocked.has(name)) continue;
    // Between two late pools requests go to and fro, and each pool times them afresh.
    else if (health.state === "late") {
      yield note(`${name} was late a short while ago, and has requests waiting.`, name);
    } else if (now - asked > LONG) {
      yield note(`${name} has waited ${duration(now - asked)} for a Node.`, name);
    }
  }

  const { taken, static: forStatic, unclaimed = [] } = Object.groupBy(plan.waiting, ({ fate }) => fate);
  const unexplained = total(unclaimed) - total(unrun);
  if (forStatic) yield note(`Only busy static Nodes can run ${plural(total(forStatic), "request")}.`);
  if (unexplained > 0) yield note(`No pool that is polling can run ${plural(unexplained, "request")}.`);
  if (now - at > LONG) {
    yield note(`No trigger has polled for ${duration(now - at)}: the numbers are that old.`);
  } else if (taken && now - lastBreak < 2 * LONG) {
    yield note(
      "Some requests have only just found a pool, and may have waited longer than is shown.",
    );
  }
}
