// The sentences for what only manifests and pods show. What Kubernetes itself says comes before any guess.
import { listed, plural } from "../../base/text.ts";
import { duration } from "../wording.ts";
import type { DataOf, Numbers, Texts } from "./table.ts";

/** `quote` is Kubernetes' own reason and message, and `age` the milliseconds that the pod has been in its state. */
type Pod = Texts<"container" | "quote"> & Numbers<"age">;

const quoted = ({ container, quote }: Pod): string =>
  `Kubernetes says "${quote}" of the container ${container}.`;

export const CLUSTER_EVIDENCE = {
  "built-in": () =>
    "Its type is selenium-grid, so KEDA counts it alone. A request may get a Node from two pools.",
  "changed": () => "Its resource polls this scaler, but not with this browser, version and platform.",
  "stopped": () => "It has polled this scaler, and has stopped.",
  "unheard": ({ address }: Texts<"address">) =>
    `This scaler instance has not heard from it, or has only just started. Its scalerAddress is ${address}.`,

  "unschedulable": ({ quote }: Pod) => `Kubernetes says "${quote}".`,
  "no-image": quoted,
  "crashing": quoted,
  "out-of-memory": quoted,
  "gave-up": (pod: Pod) => `${quoted(pod)} Its postStart hook reports that the Node did not register.`,
  "restarting": (pod: Pod) =>
    `${quoted(pod)} docker-selenium's images exit with 0 even when the Node fails or cannot register. ` +
    "A Node also exits after SE_DRAIN_AFTER_SESSION_COUNT sessions.",
  "evicted": ({ quote }: Pod) =>
    `Kubernetes says "${quote}". Nothing makes that eviction wait for a running test.`,
  "forced-out": ({ quote }: Pod) =>
    `Kubernetes says "${quote}". The kubelet did that itself, and waits for no test.`,
  "starting": ({ quote, age }: Pod) => `The pod has been in "${quote}" for ${duration(age)}.`,
  "registering": ({ quote, age }: Pod) =>
    `The pod has been in "${quote}" for ${duration(age)}, and its Node has not registered. Its postStart ` +
    "hook may be waiting for that, or the container may still be waiting for its image or a volume.",
  "running": ({ container, quote, age }: Pod) =>
    `The container ${container} has run for ${duration(age)}${quote && ` ("${quote}")`}, and its Node ` +
    "is not on the Grid. It has not registered, or the Grid has restarted and forgotten it. " +
    "Its test may still run, so leave the pod.",
  "lingering": ({ container, quote, age }: Pod) =>
    `The Node exited ${duration(age)} ago ("${quote}"), but the container ${container} runs on, so the Job ` +
    "holds a place in the pool.",
  "old-template": ({ quote, key }: Texts<"quote" | "key">) =>
    `Kubernetes says "${quote}". The ScaledJob's template has since changed in ${key}, but KEDA keeps these ` +
    "Jobs, and counts them as on their way. Their Nodes have never started.",
  "refused": ({ quote }: Texts<"quote">) => `Kubernetes says "${quote}" of the Deployment.`,
  "full-quota": ({ name, missing, full }: Texts<"name"> & Numbers<"missing"> & { full: string[] }) =>
    `The pool needs ${plural(missing, "more pod")}, and the ResourceQuota ${name} has used ${listed(full)}.`,
  "unstated": ({ name, keys }: Texts<"name"> & { keys: string[] }) =>
    `The ResourceQuota ${name} counts ${listed(keys)}, which not every container of the pod template ` +
    "states. Kubernetes refuses such pods, unless a LimitRange gives them defaults.",
  "at-maximum": ({ nodes, needed, most }: Numbers<"nodes" | "needed" | "most">) =>
    `The pool has ${plural(nodes, "Node")} and needs ${needed} more, but its maxReplicaCount is ${most}.`,

  "paused": ({ annotation }: Texts<"annotation">) =>
    `The resource has the annotation ${annotation}, so KEDA adds no Node. That may be meant.`,
  "hub-rejects": ({ hub }: Texts<"hub">) =>
    `${hub} rejects unsupported capabilities. If it is this pool's hub, then while the pool has no Node it ` +
    "fails each request at once, and the scaler sees no queue.",
  "no-drain": ({ hasHook }: { hasHook: boolean }) =>
    `The pods ${hasHook ? "get at most 30 s to stop" : "have no preStop hook"}. So a running test is ` +
    "killed by an eviction, as by kubectl drain, or when a Deployment shrinks.",
  "fallback": ({ failures, replicas }: Numbers<"failures" | "replicas">) =>
    `After ${plural(failures, "failed poll")}, the fallback shrinks even a busy pool to ${replicas}.`,
  "max-nodes": ({ stated, most }: Numbers<"stated" | "most">) =>
    `maxNodes is ${stated}, but maxReplicaCount is ${most}. So requests go to another pool ` +
    (stated > most ? "only once this one is late." : "while this one still has room."),
  "formula": ({ formula }: Texts<"formula">) =>
    `The HPA follows the scalingModifiers formula "${formula}" and its target, and not the trigger. If that ` +
    "gives less than the trigger's number, requests wait and busy Nodes are removed.",
  "combined": ({ by }: Texts<"by">) =>
    `The ScaledJob takes the ${by} of these triggers, so it makes too few Jobs.`,
  "summed-twins": () =>
    "The ScaledJob adds up triggers that say the same, so it makes several Jobs for a request.",
  "metric-type": ({ metricType, multiplies }: Texts<"metricType"> & { multiplies: boolean }) =>
    `metricType is ${metricType}, so ` +
    (multiplies
      ? "the HPA multiplies the metric by the replicas."
      : "KEDA refuses the resource, and starts no Node."),

  "cron": ({ strategy }: Texts<"strategy">) =>
    `Under the strategy ${strategy}, the cron trigger starts its number of Jobs again and again.`,
  "eager": () => "The strategy eager makes Jobs for the same requests again at every poll.",
  "counts-ongoing": ({ strategy }: Texts<"strategy">) =>
    `includeOngoingSessions is true, so the strategy ${strategy} makes more Jobs for the sessions that are running.`,
  "omits-ongoing": ({ isJob }: { isJob: boolean }) =>
    "includeOngoingSessions is false, so KEDA " +
    (isJob ? "makes too few Jobs while others run." : "scales away Nodes that are running tests."),
  "counts-ended-jobs": () =>
    "KEDA counts a Job as on its way even after its Node has left the Grid. So the next tests wait " +
    "while a sidecar uploads a video, and after the hub restarts.",
  "no-start-hook": () =>
    "The pods have no postStart hook, so KEDA stops counting a Job as on its way before its Node has " +
    "registered. A request can then get a second Job.",

  "stray-key": ({ key, meant }: Texts<"key"> & { meant: string | undefined }) =>
    `Nothing reads the key "${key}".${meant ? ` It looks like ${meant}.` : ""}`,
  "lost-credentials": ({ name, parameters }: Texts<"name"> & { parameters: string[] | undefined }) =>
    `KEDA will not forward ${parameters ? `the ${listed(parameters)}` : "any url or credentials"} in the ` +
    `authenticationRef "${name}" to an external scaler.`,
  "variable": ({ key, variable }: Texts<"key" | "variable">) =>
    `${key} is unknown: it comes from the variable ${variable} in the cluster. So this trigger, and the ` +
    "requests and Nodes of its browser, were not checked.",
};

export type ClusterEvidence = DataOf<typeof CLUSTER_EVIDENCE>;
