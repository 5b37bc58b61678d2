// What the spec of a pod, or of a pod template, says of its Node.
import { printable } from "../base/text.ts";
import { isObject } from "../counting/match/values.ts";
import type { Pod, Resource } from "../diagnosis/cluster/facts.ts";
import { at, list, mapping, quantity, text } from "./objects.ts";

/** Kubernetes' default, which few tests end within. */
const GRACE_SECONDS = 30;
/** What keeps a pod off a machine also by being there, so that taking it out of a template is a correction. */
const PLACEMENT = ["nodeSelector", "affinity"];

/**
 * The container that runs the Node, and not a recorder or a proxy beside it.
 *
 * @param template A webhook may put its own container first in a pod, so the template decides if it is known.
 */
export function nodeContainer(spec: unknown, template?: unknown): unknown {
  const containers = list(spec, "containers");
  const name = template && text(nodeContainer(template), "name");
  return containers.find((it) => text(it, "name") === name) ??
    containers.find((it) => /\bnode-(?!exporter)[^/]*$/.test(text(it, "image"))) ??
    containers.find((it) =>
      list(it, "env").some((variable) => text(variable, "name") === "SE_EVENT_BUS_HOST")
    ) ??
    containers[0];
}

export function hookOf(container: unknown, name: "postStart" | "preStop"): unknown {
  return at(container, "lifecycle", name);
}

export function lacksDrain(spec: unknown, template?: unknown): Resource["lacksDrain"] {
  if (!spec) return undefined;
  if (!hookOf(nodeContainer(spec, template), "preStop")) return "preStop";
  return Number(text(spec, "terminationGracePeriodSeconds")) <= GRACE_SECONDS && "grace";
}

/** What a pod's container is in its template. */
export function roleOf(name: string, template: unknown): Pod["role"] {
  const has = (key: string): boolean => list(template, key).some((it) => text(it, "name") === name);
  if (text(nodeContainer(template), "name") === name) return "node";
  return has("containers") ? "sidecar" : has("initContainers") ? "native-sidecar" : "injected";
}

/** A key in which a ScaledJob's template differs from that of an older Job. */
export function changedKey(template: unknown, older: unknown): string | undefined {
  const key = Object.keys(mapping(template)).find((key) => !holds(at(older, key), at(template, key))) ??
    PLACEMENT.find((key) => !holds(at(template, key), at(older, key)));
  return key && printable(key);
}

/** The API server adds defaults to a Job, drops empty values and respells quantities, so equality would not do. */
function holds(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part)) return part.every((item) => list(whole).some((other) => holds(other, item)));
  if (isObject(part)) return Object.keys(part).every((key) => holds(at(whole, key), part[key]));
  const [has, wanted] = [text(whole), text(part)];
  return has === wanted || quantity(has) === quantity(wanted) || !wanted ||
    !has && /^(?:0|false)$/.test(wanted);
}
