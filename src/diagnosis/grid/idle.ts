// Nodes that cost money and do nothing.
import { MINUTE, type Symptom } from "../symptom.ts";
import type { PlannedTrigger, Scene } from "./scene.ts";

/** Longer than KEDA's cooldown and the HPA's scale-down window together, at their defaults. */
const IDLE_TIME = 15 * MINUTE;
/** A drained Node exits within seconds, or once it has uploaded its video. */
const DRAIN_TIME = 5 * MINUTE;
/** So many idle Nodes are no pile, and may be a `minReplicaCount`, which KEDA does not tell the scaler. */
const FEW = 2;
/** Idle Jobs that a pool had before it asked for any are taken for its minimum too, up to this many. */
const LIKELY_MINIMUM = 10;

export function idleNodes({ pools, watched }: Scene): Symptom[] {
  return pools.filter((named) => isPile(named, !!watched)).map((
    { name, pool, plan: { census }, demand },
  ) => ({
    type: "idle-nodes",
    triggers: [name],
    count: census.ready - demand.spare,
    evidence: { is: "idle" },
    remedies: [
      census.kind === "job" ? { is: "end-idle-jobs" } : { is: "explain", namespace: pool.namespace },
    ],
    standing: "unsure",
    mustLast: IDLE_TIME,
  }));
}

function isPile({ plan: { census }, demand, unasked = 0 }: PlannedTrigger, isWatched: boolean): boolean {
  const count = census.ready - demand.spare;
  if (count <= FEW) return false;
  // The HPA removes all replicas that nothing asks for, so those that stay are a minimum that the scaler cannot see.
  if (census.kind === "replica") return !isWatched;
  if (census.kind === "job") return count > Math.min(unasked, LIKELY_MINIMUM);
  // These may be static Nodes, or replicas within the tenth that the HPA ignores.
  return count > unasked + census.inUse / 10;
}

export function* drainingNodes({ plan, pools }: Scene): Generator<Symptom> {
  const drained = plan.nodeKinds.filter(({ drained, pools }) => drained.length > 0 && pools.length > 0);
  for (const [{ name, plan: { census } }, kinds] of Map.groupBy(drained, (kind) => pools[kind.pools[0]!]!)) {
    const nodeIds = [...new Set(kinds.flatMap(({ drained }) => drained))];
    yield {
      type: "draining-nodes",
      triggers: [name],
      count: Math.max(census.states.draining, nodeIds.length),
      evidence: { is: "drained" },
      remedies: [{ is: "read-drained" }],
      standing: "unsure",
      mustLast: DRAIN_TIME,
      nodeIds,
    };
  }
}
