import { kedaClaims, kedaOwns } from "../match/keda_rule.ts";
import type { Trigger } from "../match/trigger.ts";
import { byNode, type SlotGroup } from "../own/slot_groups.ts";
import type { Requests } from "../snapshot.ts";
import type { Demand } from "./number.ts";

/** Gives a function for the number of KEDA's built-in scaler, which judges each trigger alone. */
export function kedaCounter(
  requests: readonly Requests[],
  groups: readonly SlotGroup[],
): (trigger: Trigger) => Demand {
  const queued = Map.groupBy(requests, ({ capabilities }) => capabilities.version);
  const slots = Map.groupBy(groups, ({ stereotype }) => stereotype.version);
  return (trigger) => {
    // Only a version that is the start of the trigger's can match, so a large fleet need not try each pair.
    const { browserVersion: version } = trigger;
    const starts = Array.from({ length: version.length + 1 }, (_, length) => version.slice(0, length));
    const of = <T>(byVersion: Map<string, T[]>): T[] => starts.flatMap((each) => byVersion.get(each) ?? []);
    return demandOf(trigger, of(queued), of(slots));
  };
}

function demandOf(trigger: Trigger, requests: readonly Requests[], groups: readonly SlotGroup[]): Demand {
  let claimed = 0;
  for (const { capabilities, count } of requests) if (kedaClaims(trigger, capabilities)) claimed += count;

  let free = 0;
  let ongoing = 0;
  const own = groups.filter(({ stereotype }) => kedaOwns(trigger, stereotype));
  for (const { node, total, busy } of byNode(own)) {
    // A request needs both a free matching slot and room under the Node's own maximum.
    if (node.status === "up") {
      free += Math.max(0, Math.min(node.maxSession - node.sessionCount, total - busy));
    }
    ongoing += busy;
  }

  const placed = Math.min(claimed, free);
  const newNodes = Math.ceil((claimed - placed) / (trigger.nodeMaxSessions ?? 1));
  const metric = newNodes + (trigger.includeOngoingSessions ? ongoing : 0);
  return {
    claimed,
    placed,
    newNodes,
    ongoing,
    spare: 0,
    metric,
    active: metric > trigger.activationThreshold,
  };
}
