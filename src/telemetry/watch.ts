import type { Clock } from "../base/recent.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { unclaimedRequests } from "../diagnosis/unclaimed.ts";
import type { Events } from "../fleet/events.ts";
import type { GridFleet } from "../fleet/grid_fleet.ts";
import type { Roster } from "../fleet/roster.ts";

/** Keeps the findings of a running scaler. */
export class Watch {
  constructor(_events: Events, _roster: Roster, _now: Clock) {}

  findings({ latest }: GridFleet): Finding[] {
    if (!latest || latest.warmingUp) return [];
    const pools = [...latest.pools].map(([{ label }, plan]) => ({
      name: `${label.namespace}/${label.name}`,
      plan,
    }));
    return unclaimedRequests(latest.plan, pools);
  }

  /** The findings about bad triggers, which have no fleet. */
  strays(): Finding[] {
    return [];
  }

  stop(): void {}
}
