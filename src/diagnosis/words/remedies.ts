// The sentences that say what to do. Commands stand between backticks. Any name in one must be valid in Kubernetes,
// and so in a shell.
import { listed } from "../../base/text.ts";
import type { Edit } from "../edits.ts";
import type { DataOf, Texts } from "./table.ts";

const JOB = "deploy/scaledjob-example.yaml";
const KINDS = "scaledjobs,scaledobjects,deployments,jobs,pods,resourcequotas,limitranges";

type Pod = Texts<"namespace" | "name" | "container" | "role"> & { log: "current" | "previous" | undefined };
type Edits = { edits: Edit[] };

/** Remedies that change a pod template. Each is followed by the cautions for that. */
const OF_PODS = {
  "register-as-trigger": () =>
    "Make the pool's Nodes register what its trigger says. If tests need them as they are, first add a pool for those.",
  "register-linux": () =>
    `Make the pool's Nodes register platformName "linux" (in the Helm chart, hpa.platformName).`,
  "manage-downloads": () =>
    "Give the pool's Nodes, and any static ones like them, SE_NODE_ENABLE_MANAGED_DOWNLOADS=true.",
  "end-idle-jobs": () =>
    `No metric can remove a Job, so have idle Jobs end themselves, with the livenessProbe of ${JOB}.`,
  "add-drain": ({ isJob }: { isJob: boolean }) =>
    `Give the pods the preStop hook of ${isJob ? JOB : "deploy/scaledobject-example.yaml"}, and a ` +
    "terminationGracePeriodSeconds above your longest test.",
  "resist-eviction": () => `The pod annotations of ${JOB} also keep machine autoscalers away.`,
  "raise-requests": () =>
    "If the pod used more than it asked for, raise its resources or its volume's sizeLimit.",
  "recommended-job": () =>
    `On KEDA 2.19 or later, use the postStart hook, scalingStrategy and includeOngoingSessions of ${JOB}.`,
  "schedule": () =>
    "Add machines, or correct the resources, nodeSelector, affinity or tolerations of the pod template.",
  "correct-image": () => "Correct the image in the pod template, or add imagePullSecrets for its registry.",
  "raise-memory": () => "Raise the container's resources.limits.memory.",
  "state-resources": () =>
    "State those resources for every container. If a LimitRange does, add limitranges to the input.",
  "end-sidecar": (pod: Pod) =>
    pod.role === "injected"
      ? `${pod.container} is not in the pod template, so a webhook added it, as a service mesh does. Have it ` +
        "injected as a native sidecar, or not at all."
      : pod.role === "sidecar"
      ? `Move ${pod.container} to initContainers with restartPolicy: Always, so that it ends with the Node.`
      : inspect(pod),
  "correct-template": () => "Then correct the pod template for what that shows.",
};

/** Remedies that change a ScaledJob or ScaledObject in other ways. */
const OF_RESOURCES = {
  "edit": ({ edits }: Edits) => `In its manifest, ${listed(edits.map(describeEdit))}.`,
  "migrate": () => "Move the trigger to this scaler, as docs/migration.md shows.",
  "no-thresholds": (_: Edits) =>
    "Also remove activationThreshold from each trigger for this browser, or it may then hold requests back.",
  "raise-maxima": () => "Raise both maxNodes and maxReplicaCount, if the cluster has the room.",
  "rename-key": ({ meant }: Texts<"meant">) =>
    `If you meant ${meant}, rename it, and run explain again before you apply that: its value has never been ` +
    "in force. Otherwise remove it.",
  "keep-one": () => "Keep only one of them.",
  "check-formula": () =>
    "Remove scalingModifiers, or see that the formula never gives less than the trigger.",
};

/** Remedies for requests that are not the pool's own, which leave the pool as it is. */
export const OF_STRAYS = {
  "send-w3c": () => "Have the tests send W3C capabilities: the Grid never runs an empty request.",
  "no-latest": () => "Have the tests leave out browserVersion: the Grid knows no latest.",
  "ask-for": ({ name }: Texts<"name">) => `Have the tests ask for browserName "${name}".`,
  "mend-triggers": ({ names }: { names: string[] }) =>
    `First mend ${listed(names)}, which may be meant for them.`,
  "find-pool": () =>
    "If a pool is meant for them, check that it is not paused and that its scalerAddress leads here.",
  "add-pool": () =>
    "If the tests ask for the right thing and no pool is meant for them, add a pool that offers it.",
};

export const REMEDIES = {
  ...OF_STRAYS,
  ...OF_PODS,
  ...OF_RESOURCES,
  "as-message": () => "Correct what that message names.",
  "read-logs": () => "Correct what that message names. The scaler's log and the Grid's may tell more.",
  "check-resource": () =>
    "Check that the resource is still there and not paused, and that KEDA's operator runs.",
  "check-address": () =>
    "Check that KEDA's operator reaches this scaler at that address, with the TLS that it expects.",
  "compare-manifest": () => "Compare this manifest with the one in the cluster.",
  "unpause": ({ edits }: Edits) => `To resume, ${describeEdit(edits[0]!)}.`,
  "read-queue": () =>
    "Values are hidden, since they may be secrets. Whoever may read the Grid sees them with `curl GRID_URL " +
    `-H 'Content-Type: application/json' -d '{"query": "{ sessionsInfo { sessionQueueRequests } }"}'\`.`,
  "wait": () => "If they do not come, ask again with the pods in the input.",
  "mend-others": () => "Mend those first.",
  "one-namespace": () => "Unless that is meant, keep the pools of one browser in one namespace.",
  "rename-resource": () => "Give the ScaledObject the name of its Deployment, while no test runs.",
  "explain": ({ namespace }: Texts<"namespace">) =>
    `The manifests and pods tell these causes apart: \`${kubectl(namespace)} get ${KINDS} -o yaml | ` +
    "selenium-grid-scaler explain -f - --scaler http://localhost:9090`.",
  "read-distributor": () => "The Distributor's log, and that of such a Node, show why no session starts.",
  "read-drained": () =>
    "Read such a pod's log for what keeps it from exiting, such as the upload of a video.",
  inspect,
  "check-registration": () =>
    "To register, a Node must reach SE_EVENT_BUS_HOST, and the Distributor must reach the Node.",
  "ask-again": () =>
    "KEDA keeps stuck Jobs after an edit, so then run explain again, with jobs in the input.",
  "delete-jobs": ({ namespace, jobs }: Texts<"namespace"> & { jobs: string[] }) =>
    `If they are still stuck, delete them: \`${kubectl(namespace)} delete job ${jobs.join(" ")}\`.`,
  "raise-quota": ({ namespace, name, hard }: Texts<"namespace" | "name"> & { hard: Texts<string> }) =>
    "If the budget allows, raise the quota: " +
    `\`${kubectl(namespace)} patch resourcequota ${name} -p '${JSON.stringify({ spec: { hard } })}'\`.`,
  "lower-spares": ({ pools }: { pools: string[] }) =>
    `Spare Nodes of ${listed(pools)} hold some of the quota, so lower spareNodes there.`,
  "accept-requests": () =>
    "Turn off SE_REJECT_UNSUPPORTED_CAPS (--reject-unsupported-caps) while no test runs, since the hub restarts.",
  "scaler-credentials": () => "Set SE_GRID_URL, SE_USERNAME and SE_PASSWORD on the scaler.",
  "write-value": () => "Write the value itself in the manifest that you give to explain.",
};

export type Remedy = DataOf<typeof REMEDIES>;

/** The ways in which changing a pool can end its running tests. */
const CAUTIONS = {
  "rollout.strategy":
    "A ScaledJob needs rollout.strategy: gradual in the same edit, or KEDA ends its running Jobs.",
  "rolloutStrategy":
    "A ScaledJob needs rolloutStrategy: gradual in the same edit, or KEDA ends its running Jobs.",
  "helm": "A plain helm upgrade can end running tests, so upgrade as docs/deployment.md shows.",
  "replicas": "A Deployment replaces its pods when edited, so unless they drain, wait until no test runs.",
};

export type Risk = keyof typeof CAUTIONS;

/** @param risks A running scaler sees no manifest, so by default it warns of the usual ones. */
export function cautionsFor(remedies: Remedy[], risks: Risk[] = ["rollout.strategy", "replicas"]): string[] {
  const applies = (risk: Risk): boolean =>
    remedies.some(({ is }) => is in OF_PODS || (is in OF_RESOURCES && risk !== "replicas"));
  return [...new Set(risks)].filter(applies).map((risk) => CAUTIONS[risk]);
}

/** A container that has not run has no log. */
function inspect({ namespace, name, container, log }: Pod): string {
  const command = log
    ? `logs ${name} -c ${container}${log === "previous" ? " --previous" : ""}`
    : `describe pod ${name}`;
  return `Find the cause with \`${kubectl(namespace)} ${command}\`.`;
}

function describeEdit({ in: place, key, value }: Edit): string {
  const name = place === "spec" ? `spec.${key}` : place === "annotations" ? `the annotation ${key}` : key;
  return value === undefined ? `remove ${name}` : `set ${name}: ${JSON.stringify(value)}`;
}

/** A caller can send any text as its namespace. */
function kubectl(namespace: string): string {
  return /^[a-z\d-]{1,63}$/.test(namespace) ? `kubectl -n ${namespace}` : "kubectl";
}
