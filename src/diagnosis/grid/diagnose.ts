// The diagnosis of one plan, for the log, the metrics, the status page and `explain` alike.
import { merged, sorted, type Symptom } from "../symptom.ts";
import { mindingThresholds } from "../thresholds.ts";
import { drainingNodes, idleNodes } from "./idle.ts";
import { inactiveThoughBusy, uncountedNodes, wrongKeys } from "./miscounted.ts";
import type { Scene } from "./scene.ts";
import { unclaimedRequests } from "./unclaimed.ts";
import { besideFreeSlots, claimedTwice, waitingForNodes } from "./waiting.ts";

const CHECKS = [
  unclaimedRequests,
  waitingForNodes,
  besideFreeSlots,
  claimedTwice,
  uncountedNodes,
  inactiveThoughBusy,
  wrongKeys,
  idleNodes,
  drainingNodes,
];

export function diagnose(scene: Scene): Symptom[] {
  if (scene.pools.length === 0) return [];
  return sorted(mindingThresholds(merged(CHECKS.flatMap((check) => [...check(scene)])), scene.triggers));
}
