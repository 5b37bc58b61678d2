// What a manifest tells, and KEDA's calls do not. Only `explain` has these facts.
import type { Demand } from "../../counting/size/number.ts";
import type { NamedTrigger } from "../grid/scene.ts";
import type { Risk } from "../words/remedies.ts";

/** What a ScaledJob or ScaledObject tells KEDA beside its triggers, which all share this one object. */
export interface Resource {
  readonly kind: "ScaledJob" | "ScaledObject";
  /** Empty if the manifest leaves it to kubectl or Helm. */
  readonly namespace: string;
  readonly name: string;
  /** The workload that its pods are named after: a ScaledJob itself, or a ScaledObject's target. */
  readonly workload: string;
  /** In lower case, and `default` if none is named. */
  readonly strategy: string;
  /**
   * KEDA's defaults are 0 and 100. Undefined stands for what is not a number, such as `${MAX}`. The minimum is
   * what an inactive pool keeps, so an `idleReplicaCount` takes its place.
   */
  readonly minReplicaCount: number | undefined;
  readonly maxReplicaCount: number | undefined;
  /** The annotation that keeps KEDA from adding Nodes, if there is one. */
  readonly pausedBy: string | undefined;
  readonly hasPendingPodConditions: boolean;
  /** How a ScaledJob's triggers are combined. An HPA always takes the highest. */
  readonly multipleScalersCalculation: "max" | "min" | "avg" | "sum";
  readonly hasCronTrigger: boolean;
  /** The ways in which an edit would end its running tests. */
  readonly risks: Risk[];
  /** Its Node has a `postStart` hook, which is taken to keep the pod Pending until the Node has registered. */
  readonly hasStartHook: boolean;
  /** What its pods lack to let a test finish when they are stopped. False if nothing, undefined if unknown. */
  readonly lacksDrain: "preStop" | "grace" | false | undefined;
  /** A ScaledObject's fallback, if it can lower the number of replicas. */
  readonly fallback: { readonly failures: number; readonly replicas: number } | undefined;
  /** Printable: why its Deployment can make no pods, and the hub nearby that rejects requests. Empty if none. */
  readonly refusal: string;
  readonly rejectingHub: string;
  /** Its pods that are in the input, the oldest first, less those that have ended well. */
  readonly pods: readonly Pod[];
  readonly quotas: readonly Quota[];
}

/** Its names are valid in Kubernetes, and so in a shell. */
export interface Pod {
  readonly name: string;
  readonly namespace: string;
  /** The Job that it belongs to, if its Node has surely never started. Only then is that Job safe to delete. */
  readonly unstartedJob: string;
  /** The sentence for each is in words/cluster_evidence.ts, but for `leaving`, which is a sound pod being deleted. */
  readonly state: "unschedulable" | "no-image" | "starting" | "registering" | "running" | "leaving" | Ended;
  /** The container that the state is about, and what that is in the pod template. */
  readonly container: string;
  readonly role: "node" | "sidecar" | "native-sidecar" | "injected";
  /** What Kubernetes says of that state, such as `OOMKilled, exit code 137`. It is printable. */
  readonly quote: string;
  /** Milliseconds for which it has been in that state. */
  readonly age: number;
  readonly isReady: boolean;
  /** Which run of the container has a log that tells of its fault, if it has run at all. */
  readonly log: "current" | "previous" | undefined;
  /** It has ended for good, so it holds no place in the pool. */
  readonly hasEnded: boolean;
  /** A key in which the ScaledJob's template has changed since the pod's Job was made. */
  readonly outdatedIn: string | undefined;
}

type Ended = "crashing" | "out-of-memory" | "restarting" | "gave-up" | "evicted" | "forced-out" | "lingering";

/** A ResourceQuota that counts the pool's pods. */
export interface Quota {
  readonly name: string;
  readonly namespace: string;
  /** It has a scope that is not understood here, so it may not count them after all. */
  readonly isDoubtful: boolean;
  /** The limits that the pool's pods count towards, with what one more pod takes of each. */
  readonly limits: readonly { key: string; hard: number; used: number; perPod: number; quote: string }[];
  /** The limits for which every container must state an amount, and some container of the pool does not. */
  readonly unstated: string[];
}

/** A trigger as its owner wrote it. One from the command line has no resource. */
export interface Manifest {
  /** Printable: `namespace/resource`, and `[trigger]` if the resource has several. */
  readonly name: string;
  /** The entries whose values are strings. */
  readonly metadata: Readonly<Record<string, string>>;
  /** Why the trigger cannot work as it is written, and what to do. It is printable. */
  readonly problem?: string | undefined;
  /** Its type is `selenium-grid`, so KEDA's own scaler counts for it. */
  readonly isBuiltIn?: boolean;
  readonly resource?: Resource;
  /** Printable, and empty if none is named. */
  readonly metricType?: string;
  /** An `authenticationRef` that is taken to hold the Grid's credentials, and which ones, if the input has it. */
  readonly lostCredentials?: { readonly name: string; readonly parameters: string[] | undefined } | undefined;
  /** A `scalingModifiers` formula that may give less than this trigger's number. It is printable. */
  readonly formula?: string | undefined;
  /** The keys that nothing reads, each with the known key that it looks like. */
  readonly strayKeys?: readonly { readonly key: string; readonly meant: string | undefined }[];
  /** Keys whose value is in a variable of the cluster, and that nothing stands in for. */
  readonly unknown?: readonly { readonly key: string; readonly variable: string }[];
}

/** A trigger that `explain` has read. Of one with a `problem`, little more than the browser is known. */
export interface WrittenTrigger extends NamedTrigger {
  readonly manifest: Manifest;
}

/** What the Grid shows of a pool, under one of its triggers. */
export interface Load extends WrittenTrigger, Pick<Demand, "claimed" | "placed" | "newNodes" | "spare"> {
  /** Its Nodes that hold a Job or a replica, and how many of them are idle. */
  readonly nodes: number;
  readonly idle: number;
}

/** Whether all is known of a trigger that its number depends on. */
export function isCountable({ manifest: { problem, unknown } }: WrittenTrigger): boolean {
  return problem === undefined && !unknown?.length;
}
