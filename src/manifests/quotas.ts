// What a ResourceQuota means for one pool's pods.
import { printable } from "../base/text.ts";
import type { Quota } from "../diagnosis/cluster/facts.ts";
import { at, dnsName, list, mapping, quantity, text } from "./objects.ts";

/** Under a quota on one of these, Kubernetes refuses a pod unless each of its containers states an amount. */
const MANDATORY = /^(?:(?:requests|limits)\.)?(?:cpu|memory)$/;

/**
 * None if its scopes leave the pool's pods out.
 *
 * @param specs The pool's template and one of its pods, which also has the defaults of a LimitRange.
 */
export function quotaOf(
  quota: unknown,
  specs: unknown[],
  limitRanges: unknown[],
  makesJobs: boolean,
): Quota[] {
  const scopes = [
    ...list(quota, "spec", "scopes").map((scopeName) => ({ scopeName, operator: "Exists" })),
    ...list(quota, "spec", "scopeSelector", "matchExpressions"),
  ].map((scope) => specs.length > 0 ? isInScope(scope, specs.at(-1)) : undefined);
  if (scopes.includes(false)) return [];
  const counts = ["pods", "count/pods", ...makesJobs ? ["count/jobs.batch"] : []];
  const hards = { ...mapping(quota, "spec", "hard"), ...mapping(quota, "status", "hard") };
  const keys = Object.keys(hards).filter((key) => /^[\w./-]+$/.test(key));
  const defaults = limitRanges.flatMap((range) => list(range, "spec", "limits"))
    .map((it) => ({ resources: { limits: at(it, "default"), requests: at(it, "defaultRequest") } }));
  const isStated = (key: string): boolean =>
    defaults.some((it) => amountOf(it, key)) ||
    specs.some((spec) =>
      [...list(spec, "containers"), ...list(spec, "initContainers")].every((it) => amountOf(it, key))
    );
  return [{
    name: dnsName(quota, "metadata", "name"),
    namespace: dnsName(quota, "metadata", "namespace"),
    isDoubtful: scopes.includes(undefined),
    limits: keys.map((key) => {
      const [hard, used] = [text(hards, key), text(quota, "status", "used", key)];
      const perPod = counts.includes(key) ? 1 : Math.max(0, ...specs.map((spec) => takes(spec, key)));
      const quote = printable(`${key}: ${used} of ${hard}`);
      return { key, hard: quantity(hard), used: quantity(used), perPod, quote };
    }).filter(({ perPod, hard, used }) => perPod > 0 && hard + used >= 0),
    unstated: specs.length > 0 ? keys.filter((key) => MANDATORY.test(key) && !isStated(key)) : [],
  }];
}

/** Undefined for a scope that is not known here. */
function isInScope(scope: unknown, spec: unknown): boolean | undefined {
  const priority = text(spec, "priorityClassName");
  const isListed = list(scope, "values").includes(priority);
  const byPriority = { In: isListed, NotIn: !isListed, Exists: !!priority, DoesNotExist: !priority };
  const [isBestEffort, hasDeadline] = [
    !takes(spec, "cpu") && !takes(spec, "memory"),
    !!at(spec, "activeDeadlineSeconds"),
  ];
  return new Map([
    ["PriorityClass", new Map(Object.entries(byPriority)).get(text(scope, "operator"))],
    ["BestEffort", isBestEffort],
    ["NotBestEffort", !isBestEffort],
    ["Terminating", hasDeadline],
    ["NotTerminating", !hasDeadline],
  ]).get(text(scope, "scopeName"));
}

function takes(spec: unknown, key: string): number {
  const sidecars = list(spec, "initContainers").filter((it) => text(it, "restartPolicy") === "Always");
  return [...list(spec, "containers"), ...sidecars].reduce<number>(
    (sum, it) => sum + (quantity(amountOf(it, key)) || 0),
    0,
  );
}

/** A quota's `cpu` is its `requests.cpu`, and a container that states only a limit requests that much. */
function amountOf(container: unknown, key: string): string {
  const [, side = "requests", resource = ""] = /^(?:(requests|limits)\.)?(.*)$/.exec(key)!;
  return text(container, "resources", side, resource) || text(container, "resources", "limits", resource);
}
