// Requests that have a pool or a free slot, and wait all the same or get several Nodes.
import { overdueSince } from "../../counting/offer/deliveries.ts";
import { maxNodesOf } from "../../counting/pool.ts";
import { COUNT_AS_FLEET, editing, NO_THRESHOLD } from "../edits.ts";
import { type Fault, MINUTE, NODE_TIME, type Symptom, total } from "../symptom.ts";
import type { PlannedTrigger, Scene } from "./scene.ts";

/** The Grid gives out a free slot within seconds. */
const SLOT_TIME = MINUTE;
/** A minute, and one poll at KEDA's default interval. */
const LONG_WAIT = 1.5 * MINUTE;
/** A deleted resource still counts for nearly this long, beside the one that replaces it. */
const OVERLAP = 2 * MINUTE;

export function* waitingForNodes({ plan, pools, watched }: Scene): Generator<Symptom> {
  // Of several late pools that are asked for one request, only the first counts it.
  const takers = plan.waiting.flatMap(({ takers }) => takers).filter(({ why }) =>
    why !== "in-vain" && why !== "also"
  );
  for (const [named, all] of Map.groupBy(takers, ({ pool }) => pools[pool]!)) {
    const overflow = total(all.filter(({ why }) => why === "full" || why === "keda"));
    const fault = whyWaiting(named, overflow, watched?.at);
    if (fault) yield { count: total(all), ...fault, triggers: [named.name] };
  }
}

/** @param overflow The requests for which no pool has room. @param now Only a running scaler has a time. */
function whyWaiting(named: PlannedTrigger, overflow: number, now: number | undefined): Fault | undefined {
  const { trigger, pool, demand: { active, newNodes: needed }, plan: { census, past }, lastPoll = 0 } = named;
  const [{ activationThreshold: threshold }, { present }, most] = [trigger, census, maxNodesOf(pool)];
  // Once a Deployment has replicas, its HPA follows the metric whether the trigger is active or not.
  if (!active && threshold > 0 && census.kind !== "replica") {
    const evidence = { is: "threshold", needed, threshold } as const;
    return { type: "activation-threshold", evidence, remedies: [editing(NO_THRESHOLD)] };
  }
  // A paused pool turns late before it counts as silent. Its pods are not to blame if KEDA never got the number.
  if (now !== undefined && overflow > 0 && past.health.state === "late" && lastPoll > past.health.since) {
    return late(named, now);
  }
  if (overflow > 0 && present + needed > most) {
    const evidence = { is: "at-max-nodes", needed: present + needed, most } as const;
    return { type: "at-maximum", count: overflow, evidence, remedies: [{ is: "raise-maxima" }] };
  }
  const evidence = { is: "on-the-way", needed } as const;
  return now === undefined
    ? { type: "no-new-nodes", evidence, remedies: [{ is: "wait" }], standing: "unsure" }
    : undefined;
}

function late(
  { pool, plan: { census, past: { health, deliveries } } }: PlannedTrigger,
  now: number,
): Fault | undefined {
  const [{ present, states: { busy } }, { since }, { lastArrived }] = [census, health, deliveries];
  const withoutNode = now - Math.max(lastArrived, since);
  const getsSome = lastArrived > since && (present > 0 || withoutNode < NODE_TIME);
  // Where tests are shorter than a poll, most Nodes come and go unseen, and a sound pool seems late. So too few are
  // said to come only if those that are seen are at work, and the wait is long even for the Nodes that were missed.
  if (getsSome && (busy === 0 || now - (overdueSince(deliveries, now) ?? now) < LONG_WAIT)) return undefined;
  const evidence = { is: "late", present, getsSome, time: getsSome ? now - since : withoutNode } as const;
  const remedies = [{ is: "explain", namespace: pool.namespace } as const];
  return { type: getsSome ? "too-few-nodes" : "no-new-nodes", evidence, remedies, mustLast: 0 };
}

export function besideFreeSlots({ plan, pools, maxKinds }: Scene): Symptom[] {
  return plan.placed.slice(0, maxKinds).map((placed) => {
    const kinds = plan.nodeKinds.filter(({ stereotype }) => stereotype === placed.stereotype);
    return {
      type: "unused-slots",
      triggers: [...new Set(kinds.flatMap((kind) => kind.pools.map((i) => pools[i]!.name)))],
      count: placed.count,
      about: { kinds: [placed.request], keys: [] },
      evidence: { is: "free-slots" },
      remedies: [{ is: "read-distributor" }],
      standing: "unsure",
      mustLast: SLOT_TIME,
      // On a busy Grid some slot is always just being given out, so it must be the same Node that stays empty.
      nodeIds: kinds.flatMap(({ chosen }) => chosen),
    };
  });
}

export function claimedTwice({ plan, pools, maxKinds }: Scene): Symptom[] {
  return plan.waiting.flatMap(({ request, count, fate, takers }): Symptom | [] => {
    // Where no pool has room several are asked, and that is a finding about those pools.
    const starting = takers.filter(({ pool, why }) =>
      why !== "full" && why !== "also" && isStarting(pools[pool]!)
    );
    if (fate !== "taken" || total(starting) <= count) return [];
    const rivals = starting.map(({ pool }) => pools[pool]!);
    const triggers = rivals.map(({ name }) => name);
    const isApart = new Set(rivals.map(({ pool }) => pool.namespace)).size > 1;
    return {
      type: "claimed-twice",
      triggers,
      count,
      about: {
        kinds: [request],
        keys: rivals.flatMap(({ trigger }) => [...trigger.required.keys()]).slice(0, 1),
      },
      evidence: { is: "twice", pools: triggers, isApart },
      remedies: [isApart ? { is: "one-namespace" } : editing(COUNT_AS_FLEET)],
      mustLast: OVERLAP,
    };
  }).slice(0, maxKinds);
}

function isStarting({ demand }: PlannedTrigger): boolean {
  return demand.newNodes > 0 && demand.active;
}
