// A diagnosis of the Grid alone has to guess. These rules drop the guesses that the manifests settle.
import type { Finding } from "../finding.ts";
import type { FindingType } from "../types.ts";
import type { Resource } from "./facts.ts";

export interface Known {
  /** The resources of the finding's triggers. */
  readonly resources: Resource[];
  /** The types of the faults that are known to keep Nodes from the first of those. */
  readonly causes: FindingType[];
  /** The browsers of triggers that are not counted, in lower case. The empty one may be any. */
  readonly uncounted: ReadonlySet<string>;
}

/** Whether the manifests show the finding to be wrong, or name its real cause. */
export function isSettled(
  { type, count, browser, edits }: Finding,
  { resources, causes, uncounted }: Known,
): boolean {
  // A trigger that is not counted may be the very one for these requests or Nodes.
  const mayHaveOwner = browser !== undefined && (uncounted.has("") || uncounted.has(browser.toLowerCase()));
  const isPaused = resources.some(({ pausedBy }) => pausedBy);
  const { kind, minReplicaCount: least = Infinity, hasCronTrigger } = resources[0] ?? { minReplicaCount: 0 };
  switch (type) {
    case "unclaimed":
    case "will-not-run":
      return mayHaveOwner;
    case "no-new-nodes":
    case "too-few-nodes":
      return isPaused || causes.length > 0;
    case "at-maximum":
      // The one about `maxNodes` has no edits, and gives way to the one about `maxReplicaCount`.
      return isPaused || (!edits && causes.includes("at-maximum"));
    case "claimed-twice":
      return isPaused;
    case "activation-threshold":
      // A Deployment with a minimum has an HPA, which follows the metric whether the trigger is active or not.
      return isPaused || (kind === "ScaledObject" && least > 0);
    case "uncounted-nodes":
      // The one about an inactive pool names no browser, and holds only for a pool that may go to zero.
      return mayHaveOwner || (browser === undefined && least > 0);
    case "idle-nodes":
      return !!hasCronTrigger || count <= least;
    default:
      return false;
  }
}
