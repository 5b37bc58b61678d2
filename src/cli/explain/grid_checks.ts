// Faults that show only when all triggers are laid beside the Grid's queue and Nodes.
import { type Capabilities, DOWNLOADS, furtherKeysOf, member } from "../../counting/capabilities.ts";
import {
  adviceToTests,
  describeDifferences,
  type Difference,
  differencesOf,
  type Finding,
  kindOf,
  subjectOf,
} from "../../counting/finding.ts";
import { gridDifferences } from "../../counting/grid_matcher.ts";
import type { PoolMatcher } from "../../counting/pool.ts";
import type { Snapshot } from "../../counting/snapshot.ts";
import { findUnclaimed, nearestPool } from "../../counting/unclaimed.ts";
import { listed } from "../../base/text.ts";
import type { Trigger } from "./trigger.ts";

/** The Grid compares names with their case, and these are what Nodes register with. */
const USUAL_NAMES = ["chrome", "firefox", "MicrosoftEdge", "safari"];

export function unclaimedRequests(triggers: Trigger[], snapshot: Snapshot): Finding[] {
  const steps = findUnclaimed(snapshot, triggers, Infinity);
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value.findings;
  }
}

export function* sharedRequests(triggers: Trigger[], { queue }: Snapshot): Generator<Finding> {
  for (const request of queue) {
    const claimers = triggers.filter(({ matcher }) => matcher.claims(request));
    // Of one resource's triggers KEDA takes the highest, so those do not add up.
    if (new Set(claimers.map(({ resource }) => resource?.id)).size < 2) continue;
    const names = claimers.map(({ name }) => name);
    yield {
      count: request.count,
      subject: subjectOf(request),
      problem: `${listed(names)} each start Nodes for them`,
      fix: claimers.some(({ matcher }) => matcher.pool.requestMatching === "grid")
        ? "keep requestMatching: grid on one pool of this browser, and have tests for the others name their pool's " +
          "version or capabilities"
        : "make the triggers differ in browserVersion, platformName or capabilities, and have the tests ask for one",
      triggers: names,
    };
  }
}

export function* unrunnableRequests(triggers: Trigger[], { queue, nodes }: Snapshot): Generator<Finding> {
  const requestedKeys = new Set(queue.flatMap(furtherKeysOf));
  // Like Nodes differ in keys, such as their pod's name, that matter only if a request has them too.
  const stereotypes = new Map(
    nodes.flatMap(({ slots }) => slots).map(({ stereotype }) => [stereotype, furtherKeysOf(stereotype)]),
  );
  for (const { name, matcher } of triggers) {
    const claimed = queue.filter((request) => matcher.claims(request));
    if (claimed.length === 0) continue;
    const live = new Map<string, Capabilities>();
    for (const [slot, keys] of stereotypes) {
      if (matcher.owns(slot)) live.set(kindOf(slot, keys.filter((key) => requestedKeys.has(key))), slot);
    }
    const slots = live.size > 0 ? [...live.values()] : [matcher.stereotype];
    for (const request of claimed) {
      if (slots.some((slot) => obstacles(matcher, slot, request).length === 0)) continue;
      const differences = differencesOf(obstacles(matcher, slots[0]!, request), request, slots[0]!);
      const nodeFix = differences.every(({ field }) => field === DOWNLOADS)
        ? "give the Nodes SE_NODE_ENABLE_MANAGED_DOWNLOADS=true"
        : "give them a pool of Nodes that offer what they ask";
      yield {
        count: request.count,
        subject: subjectOf(request),
        problem: `${name} starts Nodes for them, but ${
          describeDifferences(differences, "in the request", "on its Nodes")
        }`,
        fix: `${adviceToTests(differences)}; or ${nodeFix}`,
        triggers: [name],
        differences,
      };
    }
  }
}

/** Why the Grid will not run the request on this slot, less what cannot be known from a trigger alone. */
function obstacles({ pool, stereotype }: PoolMatcher, slot: Capabilities, request: Capabilities): string[] {
  const imagined = slot === stereotype;
  return [...gridDifferences(slot, request)].filter((key) => {
    if (key !== "browserName") {
      return !imagined || !key.includes("platformVersion") || member(slot, key) !== undefined;
    }
    const aliased = slot.name === pool.sessionBrowserName && slot.name !== pool.browserName;
    return !aliased && !(imagined && USUAL_NAMES.includes(request.name));
  });
}

export function* uncountedNodes(triggers: Trigger[], { nodes }: Snapshot): Generator<Finding> {
  for (const node of nodes) {
    for (const { stereotype, busy } of node.slots) {
      if (busy === 0 || triggers.some(({ matcher }) => matcher.owns(stereotype))) continue;
      const nearest = nearestPool(triggers, stereotype, ({ matcher }) => matcher.slotDifferences(stereotype));
      if (nearest.keys.includes("browserName")) continue;
      const differences = differencesOf(nearest.keys, stereotype, nearest.matcher.named);
      yield {
        count: 1,
        subject: subjectOf(stereotype),
        problem: `nearest is ${nearest.name}: ${
          describeDifferences(differences, "on the Node", "in the trigger")
        }`,
        fix: `${
          differences.map(changeToTrigger).join(" and ")
        } on ${nearest.name}; or make the Nodes' stereotype match it`,
        triggers: [nearest.name],
        differences,
      };
    }
  }
}

function changeToTrigger({ field, theirs }: Difference): string {
  if (field === DOWNLOADS) return 'set enableManagedDownloads: "true"';
  return theirs === null ? `leave out ${field}` : `set ${field} to ${theirs}`;
}
