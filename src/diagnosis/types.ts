/** A finding blocks tests (they wait, fail or are cut short), or it only wastes money. */
export type Effect = "blocks" | "wastes";

interface TypeInfo {
  readonly heading: string;
  /** What a finding's `count` counts, in the singular. */
  readonly unit: "request" | "Node" | "trigger";
  /** The usual one. Some types, such as `strategy`, can have either, and then the finding says which. */
  readonly effect: Effect;
}

function info(effect: Effect, unit: TypeInfo["unit"], heading: string): TypeInfo {
  return { heading, unit, effect };
}

/** Every type of finding, in the order in which they are shown. Each has a heading in docs/troubleshooting.md. */
export const FINDING_TYPES = {
  "scaler-failing": info("blocks", "trigger", "The scaler itself fails to count"),
  "grid-failing": info("blocks", "trigger", "The Grid cannot be counted"),
  "bad-trigger": info("blocks", "trigger", "These triggers cannot work as they are written"),
  "not-polling": info("blocks", "trigger", "These triggers are not polling the scaler"),
  "paused": info("blocks", "trigger", "These pools are paused"),
  "hub-rejects": info("blocks", "trigger", "These pools cannot scale from zero"),
  "unclaimed": info("blocks", "request", "No trigger claims these requests"),
  "will-not-run": info("blocks", "request", "The Grid will not run these requests on their pool"),
  "activation-threshold": info("blocks", "request", "activationThreshold holds these requests back"),
  "dead-jobs": info("blocks", "Node", "These Jobs are stuck with an old template"),
  "pods-refused": info("blocks", "trigger", "Kubernetes refuses to make these pools' pods"),
  "unschedulable": info("blocks", "Node", "These pods cannot be scheduled"),
  "image-not-pulled": info("blocks", "Node", "The image of these pods cannot be pulled"),
  "evicted": info("blocks", "Node", "These pods are evicted, which ends their tests"),
  "crashing": info("blocks", "Node", "These pods crash, or cannot start"),
  "not-registered": info("blocks", "Node", "The Nodes of these pods are not on the Grid"),
  "lingering-pods": info("blocks", "Node", "These pods stay after their Nodes have gone"),
  "quota": info("blocks", "request", "A quota keeps out the pods for these requests"),
  "at-maximum": info("blocks", "request", "These requests wait for a pool that is at its maximum"),
  "no-new-nodes": info("blocks", "request", "These requests wait, and no Node comes"),
  "too-few-nodes": info("blocks", "request", "These requests wait, and too few Nodes come"),
  "unused-slots": info("blocks", "request", "These requests wait beside free slots that should run them"),
  "uncounted-nodes": info("blocks", "Node", "No trigger counts these busy Nodes, so they may be scaled away"),
  "no-drain": info("blocks", "trigger", "Stopping a pod of these pools kills its test"),
  "static-fallback": info("blocks", "trigger", "Failed polls can shrink these pools while they are busy"),
  "combined-triggers": info("blocks", "trigger", "Combining these triggers can give a wrong number"),
  "max-nodes": info("blocks", "trigger", "maxNodes does not agree with maxReplicaCount"),
  "misspelt-key": info("blocks", "trigger", "These keys look misspelt"),
  "authentication-ref": info("blocks", "trigger", "Credentials are left in an authenticationRef"),
  "unknown-value": info("blocks", "trigger", "These values are known only in the cluster"),
  "strategy": info("wastes", "trigger", "The scaling strategy miscounts these pools"),
  "node-max-sessions": info("wastes", "trigger", "nodeMaxSessions gives a wrong number of Nodes"),
  "metric-type": info("wastes", "trigger", "metricType gives a wrong number of Nodes"),
  "claimed-twice": info("wastes", "request", "Several triggers claim these requests"),
  "idle-nodes": info("wastes", "Node", "These Nodes stay idle"),
  "draining-nodes": info("wastes", "Node", "These Nodes have drained, and do not leave"),
  "ignored-key": info("wastes", "trigger", "Nothing reads these keys"),
} as const;

export type FindingType = keyof typeof FINDING_TYPES;
