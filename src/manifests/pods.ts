// What state a pod is in. Its variables, commands and last output may hold secrets, so none of them is kept.
import { printable } from "../base/text.ts";
import type { Pod } from "../diagnosis/cluster/facts.ts";
import { at, conditionOf, dnsName, list, quoteOf, text } from "./objects.ts";
import { changedKey, hookOf, lacksDrain, nodeContainer, roleOf } from "./templates.ts";

/** `status` is that of the container which the state is about, if that is not the Node's. */
type State = Pick<Pod, "state" | "quote"> & { readonly since?: string; readonly status?: unknown };

/** How the termination message begins that the recommended Job's postStart hook leaves. */
const GAVE_UP = "The Node did not register";

/** The kind and name of what scales it, such as `ScaledJob/chrome`. A ReplicaSet is `DEPLOYMENT-HASH`. */
export function workloadOf(pod: unknown): string {
  const scaledJob = text(pod, "metadata", "labels", "scaledjob.keda.sh/name");
  const [owner] = list(pod, "metadata", "ownerReferences");
  const [kind, name] = [text(owner, "kind"), text(owner, "name")];
  if (scaledJob) return `ScaledJob/${scaledJob}`;
  return kind === "ReplicaSet" ? `Deployment/${name.replace(/-\w+$/, "")}` : `${kind}/${name}`;
}

/**
 * Undefined for a pod that has ended well.
 *
 * @param template The spec in its pool's pod template, if that is known.
 * @param oldJobs By name, the Jobs that were made before their ScaledJob was last edited.
 */
export function podOf(
  pod: unknown,
  template: unknown,
  oldJobs: Map<string, unknown>,
  now: number,
): Pod | undefined {
  const container = nodeContainer(at(pod, "spec"), template);
  const statuses = ["containerStatuses", "initContainerStatuses"].flatMap((key) => list(pod, "status", key));
  const node = statuses.find((status) => text(status, "name") === text(container, "name"));
  const found = evictionOf(pod, template) ?? stateOf(pod, node, statuses, !!hookOf(container, "postStart"));
  if (!found) return undefined;
  const { state, quote, since, status = node } = found;
  const [owner] = list(pod, "metadata", "ownerReferences");
  const job = text(owner, "kind") === "Job" ? dnsName(owner, "name") : "";
  const [name, phase] = [dnsName(status ?? container, "name"), text(pod, "status", "phase")];
  // A pod that only seems slow to start may have got a test since, for a listing lags behind the kubelet.
  const isBlocked = ["unschedulable", "no-image", "crashing"].includes(state) && phase === "Pending";
  const mayHaveRun = logOf(node) || Number(text(node, "restartCount")) > 0 ||
    (hookOf(container, "postStart") && state !== "unschedulable" && status !== node);
  return {
    name: dnsName(pod, "metadata", "name"),
    namespace: dnsName(pod, "metadata", "namespace"),
    unstartedJob: isBlocked && !mayHaveRun ? job : "",
    state,
    container: name,
    role: roleOf(name, template ?? at(pod, "spec")),
    quote: printable(quote, 400),
    age: Math.max(0, now - Date.parse(since || text(pod, "metadata", "creationTimestamp")) || 0),
    isReady: text(conditionOf(pod, "Ready"), "status") === "True",
    log: logOf(status) ?? (state === "running" ? "current" : undefined),
    hasEnded: phase === "Failed" || phase === "Succeeded",
    outdatedIn: oldJobs.has(job)
      ? changedKey(template, at(oldJobs.get(job), "spec", "template", "spec"))
      : undefined,
  };
}

/** An eviction that waits for the pod's test is no fault, and neither is any other deletion. */
function evictionOf(pod: unknown, template: unknown): State | undefined {
  const disruption = conditionOf(pod, "DisruptionTarget");
  const since = text(disruption, "lastTransitionTime") ||
    text(conditionOf(pod, "Ready"), "lastTransitionTime");
  const isDisrupted = text(disruption, "status") === "True";
  // The kubelet's own evictions, as for want of memory or disk, do not wait for the grace period.
  if (
    text(pod, "status", "reason") === "Evicted" ||
    (isDisrupted && text(disruption, "reason") === "TerminationByKubelet")
  ) {
    return { state: "forced-out", quote: quoteOf(at(pod, "status")) || quoteOf(disruption), since };
  }
  if (isDisrupted && lacksDrain(at(pod, "spec"), template)) {
    return { state: "evicted", quote: quoteOf(disruption), since };
  }
  return isDisrupted || at(pod, "metadata", "deletionTimestamp")
    ? { state: "leaving", quote: "" }
    : undefined;
}

function stateOf(pod: unknown, node: unknown, statuses: unknown[], hasStartHook: boolean): State | undefined {
  const [scheduled, ready] = [conditionOf(pod, "PodScheduled"), conditionOf(pod, "Ready")];
  const [phase, exit] = [text(pod, "status", "phase"), at(node, "state", "terminated")];
  const since = text(exit, "finishedAt");
  if (text(scheduled, "status") === "False") return { state: "unschedulable", quote: quoteOf(scheduled) };
  if (text(exit, "message").startsWith(GAVE_UP)) return { state: "gave-up", quote: exitOf(exit), since };
  if (phase === "Succeeded") return undefined;
  // A Node that runs may be running a test, whatever has become of the containers beside it.
  if (at(node, "state", "running") || (!node && phase === "Running")) {
    const last = at(node, "lastState", "terminated");
    const quote = last
      ? `restarted after ${exitOf(last)}`
      : text(ready, "status") === "False"
      ? quoteOf(ready)
      : "";
    return { state: "running", quote, since: text(node, "state", "running", "startedAt") };
  }
  const other = statuses.find((status) => at(status, "state", "running"));
  if (other && text(exit, "exitCode") === "0" && text(pod, "spec", "restartPolicy") !== "Always") {
    return { state: "lingering", quote: exitOf(exit), since, status: other };
  }
  const fault = [node, ...statuses].map(faultOf).find((fault) => fault);
  const own = quoteOf(at(pod, "status"));
  if (fault) return own ? { ...fault, quote: `${own}; ${fault.quote}` } : fault;
  if (phase === "Failed") {
    return { state: "crashing", quote: own || phase, since: text(ready, "lastTransitionTime") };
  }
  const quote = text(node, "state", "waiting", "reason") || phase;
  // Until the hook returns, Kubernetes shows its container as not yet created.
  const state = hasStartHook && scheduled && !exit ? "registering" : "starting";
  return { state, quote, since: since || text(scheduled, "lastTransitionTime") };
}

/** Only the messages about an image or a missing Secret are kept, for the others may quote variables. */
function faultOf(status: unknown): State | undefined {
  const waiting = at(status, "state", "waiting");
  const reason = text(waiting, "reason");
  if (reason.includes("Image")) return { state: "no-image", quote: quoteOf(waiting), status };
  if (reason === "CreateContainerConfigError") return { state: "crashing", quote: quoteOf(waiting), status };
  const exit = at(status, "state", "terminated") ?? at(status, "lastState", "terminated");
  const [code, restarts] = [text(exit, "exitCode"), Number(text(status, "restartCount"))];
  const hasFailed = /BackOff|Error/.test(reason) || Number(code) > 0 || (exit && restarts > 1);
  if (!hasFailed || at(status, "state", "running")) return undefined;
  const state = text(exit, "reason") === "OOMKilled"
    ? "out-of-memory"
    : code === "0"
    ? "restarting"
    : "crashing";
  const quote = [reason, exitOf(exit)].filter(Boolean).join(", ");
  return { state, quote, since: text(exit, "finishedAt"), status };
}

function exitOf(exit: unknown): string {
  const code = text(exit, "exitCode");
  return [text(exit, "reason"), code && `exit code ${code}`].filter(Boolean).join(", ");
}

function logOf(status: unknown): Pod["log"] {
  if (at(status, "state", "running") || at(status, "state", "terminated")) return "current";
  const hasRestarted = at(status, "lastState", "terminated") ||
    /CrashLoop/.test(text(status, "state", "waiting", "reason"));
  return hasRestarted ? "previous" : undefined;
}
