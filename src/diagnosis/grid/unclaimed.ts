// Requests for which no pool starts a Node that can run them.
import { likeness } from "../../counting/match/capabilities.ts";
import { namesBrowser } from "../../counting/match/trigger_words.ts";
import { chanceOf } from "../../counting/offer/offers.ts";
import { isUnclaimed, type Waiting } from "../../counting/share/queue.ts";
import { COUNT_AS_FLEET, editing } from "../edits.ts";
import { BLIP, NODE_TIME, type Symptom, total } from "../symptom.ts";
import { stoppedPolling } from "./failures.ts";
import { allows, type Gap, gapTo, nearest } from "./nearest.ts";
import { remediesFor } from "./remedies.ts";
import { offersOwnNodes, type Scene } from "./scene.ts";

export function* unclaimedRequests(scene: Scene): Generator<Symptom> {
  const { plan, triggers, maxKinds, watched } = scene;
  const unrun = plan.waiting.filter(({ fate }) => fate === "unclaimed" || fate === "static");
  if (unrun.length === 0) return;
  const silent = watched?.silent.filter(({ trigger }) => !triggers.some((it) => it.trigger === trigger)) ??
    [];
  // Requests that differ only in values that no pool knows, as those of two teams may, are explained together.
  const offers = [...triggers, ...silent].map(({ offer }) => offer);
  const likenessOf = likeness(
    offers.flatMap((it) => [it.trigger.required, ...it.stereotypes.map(({ extras }) => extras)]),
  );
  const groups = Map.groupBy(unrun, ({ request, fate }) => fate + likenessOf(request)).values().take(maxKinds)
    .toArray();
  const byOwner = Map.groupBy(
    groups,
    ([kind]) =>
      silent.find(({ offer, trigger }) => chanceOf(offer, kind!.request) || allows(trigger, kind!.request)),
  );
  for (const [owner, groups] of byOwner) {
    yield* owner
      ? [stoppedPolling(owner, total(groups.flat()))]
      : groups.map((alike) => explain(alike, scene));
  }
  const count = plan.unclaimed - total(groups.flat().filter(isUnclaimed));
  const evidence = { is: "more-kinds", explained: groups.length } as const;
  if (count > 0) {
    yield { type: "unclaimed", triggers: [], count, evidence, remedies: [{ is: "mend-others" }] };
  }
}

function explain(alike: Waiting[], scene: Scene): Symptom {
  const { request, fate, takers: [inVain], trying } = alike[0]!;
  if (inVain) return willNotRun(alike, gapTo(scene.pools[inVain.pool]!, request), "in-vain", scene);
  if (fate === "static") return forStaticNodes(alike);
  const meant = scene.triggers.filter(({ trigger, offer, place }) =>
    trigger.counting === "fleet" && offer.isSeen && (allows(trigger, request) || trying.includes(place))
  );
  if (meant.length === 0) return nobodys(alike, nearest(scene.triggers, request), scene);
  // A pool that has seen only what may be static Nodes is about to try one of its own.
  const untried = meant.filter((named) => !offersOwnNodes(named));
  return untried.length > 0
    ? { ...willNotRun(alike, nearest(untried, request), "trial", scene), standing: "unsure" }
    : willNotRun(alike, nearest(meant, request), "own-nodes", scene);
}

/** A trigger would take them, but the Grid will not run them on its Nodes. */
function willNotRun(
  alike: Waiting[],
  gap: Gap,
  is: "in-vain" | "trial" | "own-nodes",
  scene: Scene,
): Symptom {
  const { named: { name, offer, plan }, stereotype, keys } = gap;
  const kinds = alike.map(({ request }) => request);
  return {
    type: "will-not-run",
    triggers: [name],
    count: total(alike),
    about: { kinds, keys, pool: stereotype, where: offer.isSeen ? "on its Nodes" : "in the trigger" },
    evidence: { is, pool: name },
    remedies: remediesFor(kinds[0]!, gap, scene),
    // Until a Node has come that it asked for, those that are there may be of an older image.
    mustLast: plan.past.deliveries.pace.times.length > 0 || !offer.isSeen ? BLIP : NODE_TIME,
  };
}

function nobodys(alike: Waiting[], gap: Gap, scene: Scene): Symptom {
  const { named: { name, trigger, offer: { isSeen } }, stereotype, keys } = gap;
  const kinds = alike.map(({ request }) => request);
  const [request, count, type] = [kinds[0]!, total(alike), "unclaimed" as const];
  const remedies = remediesFor(request, gap, scene);
  if (keys.includes("browserName") && !namesBrowser(trigger, request) && !request.empty) {
    return {
      type,
      triggers: [],
      count,
      about: { kinds, keys: [] },
      evidence: { is: "no-browser" },
      remedies,
    };
  }
  const downloads = stereotype.downloads && trigger.downloads;
  const pool = { ...stereotype, downloads, extras: new Map([...stereotype.extras, ...trigger.required]) };
  const about = { kinds, keys, pool, where: isSeen ? "in the pool" : "in the trigger" } as const;
  const requests = { type, triggers: [name], count, about };
  return keys.length === 0 && trigger.counting === "keda"
    ? {
      ...requests,
      evidence: { is: "keda-rule", pool: name, isSeen: offersOwnNodes(gap.named) },
      remedies: [editing(COUNT_AS_FLEET)],
    }
    : { ...requests, evidence: { is: "nearest", pool: name }, remedies };
}

/** Static Nodes are meant to have a queue, so a running scaler never reports this. */
function forStaticNodes(alike: Waiting[]): Symptom {
  return {
    type: "unclaimed",
    triggers: [],
    count: total(alike),
    about: { kinds: alike.map(({ request }) => request), keys: [] },
    evidence: { is: "static-nodes" },
    remedies: [{ is: "add-pool" }],
    standing: "unsure",
    mustLast: Infinity,
  };
}
