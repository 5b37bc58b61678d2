// Why a pool's pods do not become Nodes, or do not stay.
import { MINUTE, type Symptom } from "../symptom.ts";
import type { FindingType } from "../types.ts";
import type { Remedy } from "../words/remedies.ts";
import type { Load, Pod, Resource } from "./facts.ts";
import { countsEndedJobs } from "./strategy.ts";

type Faulty = Pod & { state: Exclude<Pod["state"], "leaving"> };

/**
 * For each state: the type of finding, the minutes for which a sound pod may be in that state, and the remedies.
 * Those get the pod as their data.
 */
const STATES: Record<Faulty["state"], [FindingType, number, ...Remedy["is"][]]> = {
  "unschedulable": ["unschedulable", 0, "schedule"],
  "no-image": ["image-not-pulled", 0, "correct-image"],
  "starting": ["crashing", 5, "inspect", "correct-template"],
  "crashing": ["crashing", 0, "inspect", "correct-template"],
  "out-of-memory": ["crashing", 0, "raise-memory"],
  "restarting": ["crashing", 0, "inspect", "correct-template"],
  "evicted": ["evicted", 0, "add-drain", "resist-eviction"],
  "forced-out": ["evicted", 0, "raise-requests"],
  "registering": ["not-registered", 1, "inspect", "check-registration"],
  "running": ["not-registered", 1, "inspect", "check-registration"],
  "gave-up": ["not-registered", 0, "inspect", "check-registration"],
  "lingering": ["lingering-pods", 0.5, "end-sidecar"],
};
/** KEDA keeps ended Jobs as history, and after this long they tell nothing of the present. */
const RECENT = 10 * MINUTE;
/** Where KEDA does not take a lingering pod for one on its way, its sidecar may take this long to upload a video. */
const UPLOAD_TIME = 5 * MINUTE;
const JOBS_IN_A_COMMAND = 50;

/** @param onGrid The pods' names of the Grid's Nodes. */
export function podFaults(load: Load, resource: Resource, onGrid: ReadonlySet<string>): Symptom[] {
  const registered = new Set(resource.pods.filter(({ name }) => name && onGrid.has(name)));
  // Each of the pool's Nodes that bears no pod's name is taken to be one of the running pods, a Ready one if possible.
  const nameless = Math.max(0, load.nodes - registered.size);
  const running = resource.pods.filter((pod) => pod.state === "running" && !registered.has(pod));
  for (const pod of running.sort((a, b) => +b.isReady - +a.isReady).slice(0, nameless)) registered.add(pod);

  const isDue = ({ state, age }: Faulty): boolean =>
    age >= (state === "lingering" && !countsEndedJobs(resource) ? UPLOAD_TIME : STATES[state][1] * MINUTE);
  const faulty = resource.pods.filter((pod): pod is Faulty => pod.state !== "leaving")
    .filter((pod) => isEvicted(pod) || !registered.has(pod))
    .filter((pod) =>
      pod.hasEnded ? pod.age < RECENT && !pod.outdatedIn : pod.state !== "starting" || isDue(pod)
    );

  function isCertain(pod: Faulty): boolean {
    // If a later pod has registered, this one may just have ended between the listing and the Grid's answer.
    const isOvertaken = nameless > 0 ||
      registered.values().some((it) => it.state !== "leaving" && it.age < pod.age);
    const mayBeSound = pod.hasEnded ? isOvertaken : pod.isReady && (isOvertaken || load.newNodes === 0);
    return isEvicted(pod) || (isDue(pod) && !mayBeSound);
  }
  return Map.groupBy(faulty, (pod) => isDead(pod) || pod.state).values().map((all): Symptom => {
    const certain = all.filter(isCertain);
    const symptom = symptomOf(certain.length > 0 ? certain : all, load.name, resource);
    return certain.length > 0 ? symptom : { ...symptom, standing: "unsure" };
  }).toArray();
}

function isEvicted({ state }: Faulty): boolean {
  return STATES[state][0] === "evicted";
}

/** Only such a Job is ever to be deleted. One whose Node has run may hold a test that the Grid no longer shows. */
function isDead({ unstartedJob, outdatedIn }: Pod): boolean {
  return !!unstartedJob && !!outdatedIn;
}

/** The oldest of these pods speaks for them all. */
function symptomOf(pods: Faulty[], pool: string, resource: Resource): Symptom {
  const [pod, names] = [pods[0]!, pods.map(({ name }) => name)];
  const affected = { triggers: [pool], count: pods.length, pods: names };
  if (isDead(pod)) {
    const jobs = pods.slice(0, JOBS_IN_A_COMMAND).map(({ unstartedJob }) => unstartedJob);
    const evidence = { is: "old-template", quote: pod.quote, key: pod.outdatedIn! } as const;
    const remedy = { is: "delete-jobs", namespace: pod.namespace, jobs } as const;
    return { type: "dead-jobs", ...affected, evidence, remedies: [remedy] };
  }
  const [type, , ...cures] = STATES[pod.state];
  if (pod.state === "lingering" && countsEndedJobs(resource) && !resource.hasCronTrigger) {
    cures.push("recommended-job");
  }
  if (pod.unstartedJob) cures.push("ask-again");
  const remedies = cures.map((is) => ({ ...pod, isJob: resource.kind === "ScaledJob", is }) as Remedy);
  return { type, ...affected, evidence: { ...pod, is: pod.state }, remedies };
}
