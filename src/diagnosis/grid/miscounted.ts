// A pool's own Nodes that its number leaves out, or takes for larger or smaller than they are.
import { kedaOwns } from "../../counting/match/keda_rule.ts";
import { describes } from "../../counting/match/trigger_words.ts";
import { sizeOf } from "../../counting/offer/offers.ts";
import type { NodeKind } from "../../counting/own/node_kinds.ts";
import { COUNT_AS_FLEET, editing, NO_THRESHOLD } from "../edits.ts";
import type { Symptom } from "../symptom.ts";
import { contradictions } from "./nearest.ts";
import { offersOwnNodes, type PlannedTrigger, type Scene, workloadName } from "./scene.ts";

export function* uncountedNodes({ plan, pools, triggers, watched, maxKinds }: Scene): Generator<Symptom> {
  const counting = triggers.filter(({ trigger }) => trigger.includeOngoingSessions);
  const missed = new Set(plan.nodeKinds.filter((kind) =>
    kind.busy > 0 &&
    !kind.pools.flatMap((i) => pools[i]!.pool.triggers)
      .some((trigger) => trigger.counting === "fleet" || kedaOwns(trigger, kind.stereotype))
  ));
  const byName = Map.groupBy(plan.nodeKinds, ({ workload }) => workload?.name);
  for (const named of missed.size > 0 ? counting : []) {
    // A pod's name has no namespace, so the pods that another namespace counts are left to it.
    const pods =
      byName.get(workloadName(named))?.filter((kind) =>
        kind.pools.length === 0 || kind.pools.some((i) => pools[i]!.pool.namespace === named.pool.namespace)
      ) ?? [];
    // A pool that counts some slots of a pod counts the pod.
    if (named.trigger.counting === "fleet" && pods.some((kind) => kind.pools.length > 0)) continue;
    yield* pods.filter((kind) => missed.delete(kind)).map((kind) => uncounted(named, kind));
  }
  // Without its pod's name a Node may as well be a static one, which nothing scales away.
  for (const kind of watched ? [] : [...missed].filter(({ workload }) => !workload).slice(0, maxKinds)) {
    const named = counting.find(({ trigger }) =>
      trigger.counting === "keda" && describes(trigger, kind.stereotype)
    );
    if (named) yield { ...uncounted(named, kind), standing: "unsure" };
  }
}

function uncounted(
  { name: pool, trigger }: PlannedTrigger,
  { stereotype, busy, workload }: NodeKind,
): Symptom {
  const keys = contradictions(trigger, stereotype);
  const about = { kinds: [stereotype], keys, pool: trigger.stereotype, where: "in the trigger" } as const;
  const nodes = { type: "uncounted-nodes" as const, triggers: [pool], count: busy, about };
  if (keys.length > 0) {
    return { ...nodes, evidence: { is: "contradicts", pool }, remedies: [{ is: "register-as-trigger" }] };
  }
  return trigger.counting === "keda"
    ? {
      ...nodes,
      evidence: { is: "overlooked", pool, isNamed: !!workload },
      remedies: [editing(COUNT_AS_FLEET)],
    }
    : { ...nodes, evidence: { is: "other-name", pool }, remedies: [{ is: "rename-resource" }] };
}

/** After its cooldown KEDA takes an inactive Deployment down to its minimum, however many tests it runs. */
export function* inactiveThoughBusy({ pools }: Scene): Generator<Symptom> {
  for (const named of pools.filter(offersOwnNodes)) {
    const { name, trigger, plan: { census: { kind, states: { busy } } }, demand: { active, ongoing } } =
      named;
    if (kind !== "replica" || busy === 0 || active || ongoing === 0 || !trigger.includeOngoingSessions) {
      continue;
    }
    const evidence = { is: "inactive", threshold: trigger.activationThreshold } as const;
    yield {
      type: "uncounted-nodes",
      triggers: [name],
      count: busy,
      evidence,
      remedies: [editing(NO_THRESHOLD)],
    };
  }
}

/** Keys that do not suit the pool's Nodes, or KEDA's number. */
export function* wrongKeys(scene: Scene): Generator<Symptom> {
  for (const named of scene.triggers) {
    const { counting, nodeMaxSessions, includeOngoingSessions, spareNodes } = named.trigger;
    const [triggers, type, size] = [[named.name], "node-max-sessions" as const, sizeOf(named.plan.past.seen)];
    const stated = nodeMaxSessions ?? (counting === "keda" ? 1 : size);
    const countsSessions = counting === "keda" && includeOngoingSessions;
    if (stated !== size && offersOwnNodes(named)) {
      const edit = { in: "metadata", key: "nodeMaxSessions", value: String(size) } as const;
      const remedies = [size > 1 && countsSessions ? editing(edit, COUNT_AS_FLEET) : editing(edit)];
      const effect = size < stated ? "blocks" : "wastes";
      yield { type, effect, triggers, evidence: { is: "size", stated, size }, remedies };
    }
    if (stated > 1 && countsSessions) {
      yield {
        type,
        triggers,
        evidence: { is: "counts-sessions", stated },
        remedies: [editing(COUNT_AS_FLEET)],
      };
    }
    if (counting === "keda" && spareNodes !== undefined) {
      const remedies = [editing({ in: "metadata", key: "spareNodes" })];
      yield { type: "ignored-key", triggers, evidence: { is: "keda-spares" }, remedies };
    }
  }
}
