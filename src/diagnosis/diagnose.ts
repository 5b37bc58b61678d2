// The one diagnosis, for the log, the metrics, the status page and `explain`.
import { mindingThresholds } from "./edits.ts";
import { merged, type Suspicion } from "./finding.ts";
import { drainingNodes, idleNodes } from "./idle.ts";
import { keyFaults } from "./keys.ts";
import { inactiveThoughBusy, uncountedNodes, wrongSizes } from "./miscounted.ts";
import { resourceFaults } from "./resources.ts";
import type { Scene } from "./scene.ts";
import { claimedTwice, type Taken, takenKinds } from "./takers.ts";
import { unclaimedRequests } from "./unclaimed.ts";
import { besideFreeSlots, waitingForNodes } from "./waiting.ts";
import { besideIdlePods } from "./will_not_run.ts";

/** All that one plan of a whole fleet suggests. */
export function diagnose(scene: Scene): Suspicion[] {
  if (scene.pools.length === 0) return [];
  let kinds: Taken[] | undefined;
  const taken = (): Taken[] => kinds ??= takenKinds(scene);
  const stranded = [...unclaimedRequests(scene), ...besideIdlePods(taken, scene)];
  const explained = stranded.filter(({ certain, finding }) => certain && finding.type === "will-not-run");
  const suspicions = merged([
    ...stranded,
    ...waitingForNodes(scene, new Set(explained.flatMap(({ finding }) => finding.triggers))),
    ...besideFreeSlots(scene),
    ...claimedTwice(taken, scene),
    ...uncountedNodes(scene),
    ...inactiveThoughBusy(scene),
    ...wrongSizes(scene),
    ...idleNodes(scene),
    ...drainingNodes(scene),
    ...resourceFaults(scene.pools),
    ...keyFaults(scene.pools, scene.plan),
  ]);
  return mindingThresholds(suspicions, scene.pools);
}
