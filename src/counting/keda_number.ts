import { kedaClaims, kedaOwns } from "./keda_rule.ts";
import type { Demand } from "./number.ts";
import type { Pool } from "./pool.ts";
import { sharesOf, type SlotGroup } from "./slot_groups.ts";
import type { Requests } from "./snapshot.ts";

/** The number that KEDA's built-in scaler gives, which judges each trigger alone. */
export function kedaDemand(pool: Pool, requests: readonly Requests[], groups: readonly SlotGroup[]): Demand {
  let claimed = 0;
  for (const { capabilities, count } of requests) if (kedaClaims(pool, capabilities)) claimed += count;

  let free = 0;
  let ongoing = 0;
  for (
    const { node, total, busy } of sharesOf(groups.filter(({ stereotype }) => kedaOwns(pool, stereotype)))
  ) {
    // A request needs both a free matching slot and room under the Node's own maximum.
    if (node.status === "up") {
      free += Math.max(
        0,
        Math.min(node.maxSession - node.sessionCount, total - busy),
      );
    }
    ongoing += busy;
  }

  const placed = Math.min(claimed, free);
  const newNodes = Math.ceil((claimed - placed) / (pool.nodeMaxSessions ?? 1));
  const metric = newNodes + (pool.includeOngoingSessions ? ongoing : 0);
  return { claimed, placed, newNodes, ongoing, spare: 0, metric, active: metric > pool.activationThreshold };
}
